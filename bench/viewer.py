"""The server's delay and its idle cost, and the element on a long story."""

import os
import random
import selectors
import shutil
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support import streams
from tests.support.processes import Processes, send

from . import workloads
from .harness import percentile, scratch, show

GAME_POLLS_S = (0.25, 0.5)


def _connect(url: str) -> socket.socket:
    address = urlsplit(url)
    client = socket.create_connection((address.hostname, address.port or 0))
    client.sendall(f"GET /stream HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode())
    seen = b""
    while b'"begin"' not in seen:
        seen += client.recv(65536)
    return client


def delay() -> None:
    """Each word is timed to every client."""
    for count in (1, 200):
        with scratch() as (folder, _), Processes() as processes, selectors.DefaultSelector() as clients:
            url, tap = processes.serve("--state-dir", folder).url, processes.pipe("--state-dir", folder)
            for _ in range(count):
                clients.register(processes.enter_context(_connect(url)), selectors.EVENT_READ)
            send(tap, *streams.half_written("Rain "))
            delays = []
            for number in range(150):
                time.sleep(random.uniform(0.015, 0.025))
                word, start, waiting = f"word{number} ", time.perf_counter(), count
                send(tap, streams.delta(word))
                while waiting:
                    for key, _ in clients.select():
                        if word.encode() in os.read(key.fd, 65536):
                            delays.append(time.perf_counter() - start)
                            waiting -= 1
        detail = f"p50 {percentile(delays, 50) * 1e3:.1f} ms; the game's own polls add up to {sum(GAME_POLLS_S)} s"
        show(f"stdin to an SSE client, of {count}, p95", percentile(delays, 95) * 1e3, "ms", detail, most=25)


def idle() -> None:
    for name, lines in (("between beats", [streams.result()]), ("while the DM thinks", [])):
        with scratch() as (folder, _), Processes() as processes:
            server = processes.serve("--state-dir", folder)
            send(processes.pipe("--state-dir", folder), *lines)
            processes.enter_context(_connect(server.url))
            schedule = Path(f"/proc/{server.pid}/schedstat")
            before = int(schedule.read_text().split()[0])
            time.sleep(5)
            show(
                f"an idle server, {name}", (int(schedule.read_text().split()[0]) - before) / 5e7, "% of a core", most=2
            )


def element() -> None:
    """How long the story takes to appear, and how busy the page is while a further scene is typed below it."""
    figures = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        for words in (10_000, 100_000):
            with scratch() as (folder, _), Processes() as processes:
                tap, page, calls = processes.pipe("--state-dir", folder), browser.new_page(), workloads.scenes()
                for _ in range(scenes := words // 370):
                    send(tap, *next(calls))
                url, start = processes.serve("--state-dir", folder).url, time.perf_counter()
                page.goto(url)
                page.locator(".passage").nth(scenes - 1).wait_for()
                opening = time.perf_counter() - start
                page.wait_for_timeout(1000)
                session = page.context.new_cdp_session(page)
                session.send("Performance.enable")
                start = time.perf_counter()
                for line in next(calls):
                    send(tap, line)
                    time.sleep(0.04)
                metrics = {
                    metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]
                }
                figures.append((opening, metrics["TaskDuration"] / (time.perf_counter() - start)))
                page.close()
    (small_open, small_busy), (large_open, large_busy) = figures
    show("the page opens 100,000 words", large_open / small_open, "x 10,000", f"{large_open:.2f} s", most=10)
    show("typing below 100,000 words", large_busy / small_busy, "x 10,000", f"{large_busy:.0%} of the page's thread")


BENCHMARKS = [delay, idle, element]
