// The browser's part in keeping a visitor's work, and in knowing the window's size. tab.py has the server's.
const KEY = "pca-lens";
const TABLE = "pca-lens table ";
const NOTE = ".st-key-note textarea";
const TYPING_PAUSE_MILLISECONDS = 800;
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
  // Streamlit sends a text area's value only when it is left, or on Ctrl+Enter.
  let typing;
  window.addEventListener("input", ({ target }) => {
    if (!target.matches(NOTE)) return;
    const enter = { key: "Enter", keyCode: 13, ctrlKey: true, bubbles: true };
    clearTimeout(typing);
    typing = setTimeout(
      () => target.dispatchEvent(new KeyboardEvent("keydown", enter)),
      TYPING_PAUSE_MILLISECONDS,
    );
  });
}

const read = (storage, key) => JSON.parse(storage.getItem(key));
const write = (storage, key, value) => storage.setItem(key, JSON.stringify(value));
const stamped = (work) => ({ stamp: `${Date.now()} ${Math.random()}`, work });

// Version 1 kept the latest tab's token and desks in one entry.
function migrate() {
  const latest = read(localStorage, KEY);
  if (!latest) return;
  localStorage.removeItem(KEY);
  const { format = 2, desks } = JSON.parse(latest.work);
  for (const [name, desk] of Object.entries(desks)) {
    const key = TABLE + (desk.fingerprint || name);
    if (!read(localStorage, key)) {
      write(localStorage, key, stamped(JSON.stringify({ format, ...desk })));
    }
  }
}

// Removes each closed table's records once.
function forget(closed) {
  for (const [closing, names] of Object.entries(closed)) {
    if (read(sessionStorage, `${KEY} ${closing}`)) continue;
    for (const name of names) {
      localStorage.removeItem(TABLE + name);
      sessionStorage.removeItem(TABLE + name);
    }
    write(sessionStorage, `${KEY} ${closing}`, true);
  }
}

// Finds a record that a release before format 4 stored for a file of this name.
function namesake(file) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(TABLE));
  return keys
    .map((key) => read(localStorage, key))
    .find(({ work }) => {
      const { name, format, fingerprint } = JSON.parse(work);
      return name === file && fingerprint && format < 4;
    });
}

// Stores the table's work, or returns a record that the server has to merge first.
// sessionStorage has the record that this tab saw last, under the same key.
function store({ names, file, opening, blank, work }, merged) {
  const keys = names.map((name) => TABLE + name);
  if (file && merged?.[0] !== opening && !keys.some((key) => read(localStorage, key))) {
    const earlier = namesake(file);
    if (earlier) return { ...earlier, opening, namesake: true };
  }
  for (const key of keys) {
    const stored = read(localStorage, key);
    const last = read(sessionStorage, key);
    const seen = last?.opening === opening ? last : null;
    if (!stored || stored.stamp === seen?.stamp) continue;
    if (merged?.[0] !== opening || merged[1] !== stored.stamp) {
      return { ...stored, opening, seen: seen?.work };
    }
    write(sessionStorage, key, { ...stored, opening });
  }
  const record = stamped(work);
  for (const key of keys) {
    const stored = read(localStorage, key);
    const last = read(sessionStorage, key);
    // A record that another tab has removed stays away until there is new work.
    const written = last?.opening === opening && last.work === work;
    if (stored ? stored.work === work : blank || written) continue;
    write(localStorage, key, record);
    write(sessionStorage, key, { ...record, opening });
  }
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
    migrate();
    // The token opens the table, so only its own tab has it.
    const kept = read(sessionStorage, KEY);
    if (kept && kept.token !== data.token && kept.token !== data.resumed) {
      setTriggerValue("kept", kept);
      return;
    }
    write(sessionStorage, KEY, { token: data.token, work: data.work });
    forget(data.closed);
    const unseen = data.table && store(data.table, data.merged);
    if (unseen) {
      setTriggerValue("stored", unseen);
      return;
    }
  } catch (error) {
    console.warn("PCA Lens cannot keep your work in this browser.", error);
  }
  watchSize(data.screen, (size) => setTriggerValue("screen", size));
}
