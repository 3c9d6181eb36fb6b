// The element takes its font and colour from the page. Adopted sheets need no exception in a content security policy.

/** @param {string} css */
function styleSheet(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  return sheet;
}

/** For `renderPassage` too: a host adds it to `document.adoptedStyleSheets`. */
export const passageStyles = styleSheet(`
  .passage { margin-block-end: 1em; overflow-wrap: anywhere; }
  .passage p { margin: 0; white-space: pre-line; }
  .passage p:not(.speaker) + p, .passage div > p { margin-block-start: 1em; }
  .passage.spoken {
    padding-inline-start: 1em;
    border-inline-start: 2px solid color-mix(in srgb, var(--worldos-accent, currentColor) 45%, transparent);
  }
  .passage .speaker {
    color: var(--worldos-accent, inherit);
    font-size: 0.72em;
    font-weight: 600;
    letter-spacing: 0.12em;
    text-transform: uppercase;
  }
`);

export const elementStyles = styleSheet(`
  :host { display: block; }
  :host([hidden]) { display: none; }
  .cursor { position: relative; }
  .cursor::after {
    content: "";
    position: absolute;
    inset-block: 0.2em;
    inset-inline-start: 0.08em;
    border-inline-start: 2px solid var(--worldos-accent, currentColor);
    animation: breathe 1.2s ease-in-out infinite;
  }
  .status { margin: 0; color: var(--worldos-quiet, inherit); font-style: italic; }
  .status:not(:empty)::before {
    content: "";
    display: inline-block;
    inline-size: 0.4em;
    block-size: 0.4em;
    margin-inline-end: 0.7em;
    vertical-align: 0.12em;
    rotate: 45deg;
    background: var(--worldos-accent, currentColor);
  }
  .status.working::before { animation: breathe 2s ease-in-out infinite; }
  .end { block-size: var(--worldos-room-below, 0.5em); }
  @keyframes breathe { 50% { opacity: 0.15; } }
  @media (prefers-reduced-motion: reduce) {
    .cursor::after, .status.working::before { animation: none; }
  }
`);
