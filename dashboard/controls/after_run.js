// What the browser does once the server has answered. widgets.py has the server's part.
const DOWNLOAD = '[data-testid="stMain"] [data-testid="stDownloadButton"] button';
// The class of a control's key. Those of widgets.py end in a part that changes.
const KEY = /st-key-\S+?(?=(--[0-9a-f]{8})?(\s|$))/;

const keyOf = (element) => element.closest('[class*="st-key-"]')?.className.match(KEY)[0];

// Streamlit would build a file from the last run, without a title that was typed a moment ago.
// So a click first asks for a run, and is repeated when that run has drawn the page.
function holdDownloads(page) {
  const hold = (event) => {
    const button = event.target.closest(DOWNLOAD);
    if (!button || !event.isTrusted) return;
    event.stopPropagation();
    page.latest = Math.random();
    page.downloads.push(keyOf(button));
    page.setStateValue("download", page.latest);
  };
  window.addEventListener("click", hold, true);
}

// A control that empties itself, or whose entry is refused, is replaced by a new one.
function keepFocus() {
  let used;
  window.addEventListener("pointerdown", () => (used = undefined), true);
  const remember = ({ target }) => (used = { target, key: keyOf(target) });
  window.addEventListener("keydown", remember, true);
  new MutationObserver(() => {
    if (!used?.key || used.target.isConnected || document.activeElement !== document.body) return;
    document.querySelector(`[class*="${used.key}--"] :is(input, textarea)`)?.focus();
    used = undefined;
  }).observe(document.body, { childList: true, subtree: true });
}

export default function ({ data, setStateValue }) {
  if (!window.pcaLensPage) {
    window.pcaLensPage = { downloads: [] };
    holdDownloads(window.pcaLensPage);
    keepFocus();
  }
  const page = Object.assign(window.pcaLensPage, { setStateValue });
  if (data.download !== page.latest) return;
  for (const key of page.downloads.splice(0)) {
    document.querySelector(`.${key} button`)?.click();
  }
}
