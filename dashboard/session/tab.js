// The browser's part in keeping a visitor's work, and in knowing the window's size. tab.py has the server's.
const KEY = "pca-lens";
const CONTENT = '[data-testid="stMainBlockContainer"] > *';
// A scroll bar that comes or goes changes the size by less than this.
const NOTICEABLE_PIXELS = 20;
const SETTLED_MILLISECONDS = 200;

function setUp() {
  // Streamlit adds a history entry for each new address. Back should go to the page before.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    const samePage = new URL(url, location.href).pathname === location.pathname;
    return samePage ? history.replaceState(state, title, url) : push(state, title, url);
  };
  // The second half of a double click would hit the item that has just moved under the pointer.
  const ignoreRepeat = (event) => {
    if (event.detail > 1 && event.target.closest('[class*="st-key-once"]')) {
      event.stopPropagation();
    }
  };
  window.addEventListener("click", ignoreRepeat, true);
}

function earlier(upload) {
  const own = JSON.parse(sessionStorage.getItem(KEY));
  // A tab that was closed and opened again has only its address to go by.
  const latest = JSON.parse(localStorage.getItem(KEY));
  return own ?? (upload && latest?.upload === upload ? latest : null);
}

// Reports the size whenever it differs from the one that the server knows.
function watchSize(known, report) {
  const content = document.querySelector(CONTENT);
  const check = () => {
    const size = [content.clientWidth, window.innerHeight];
    if (size.some((pixels, k) => Math.abs(pixels - known[k]) > NOTICEABLE_PIXELS)) {
      known = size;
      report(size);
    }
  };
  let timer;
  const checkSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(check, SETTLED_MILLISECONDS);
  };
  window.pcaLensStopWatching?.();
  const observer = new ResizeObserver(checkSoon);
  observer.observe(content);
  window.addEventListener("resize", checkSoon);
  window.pcaLensStopWatching = () => {
    clearTimeout(timer);
    observer.disconnect();
    window.removeEventListener("resize", checkSoon);
  };
}

export default function ({ data, setTriggerValue }) {
  if (!window.pcaLensIsSetUp) {
    window.pcaLensIsSetUp = true;
    setUp();
  }
  try {
    const kept = earlier(data.upload);
    if (kept && kept.token !== data.token && kept.token !== data.resumed) {
      setTriggerValue("kept", kept);
      return;
    }
    const copy = JSON.stringify({ token: data.token, upload: data.upload, work: data.work });
    sessionStorage.setItem(KEY, copy);
    if (data.upload) localStorage.setItem(KEY, copy);
  } catch (error) {
    console.warn("PCA Lens cannot keep your work in this browser.", error);
  }
  watchSize(data.screen, (size) => setTriggerValue("screen", size));
}
