// Tells what a Streamlit page still has to do, so that a test can wait for a state, not for a time.
// `fields` has the numbers by which Streamlit's protocol buffers name three kinds of message.
(fields) => {
  if (window.unfinished) return;
  // Charts, tables and the window's size report after a pause of up to 200 ms. Longer timers only
  // show tooltips or keep the connection alive.
  const DEBOUNCE_MILLISECONDS = 250;
  const UNDRAWN = `[data-testid="stSkeleton"], [data-stale="true"],
    [data-testid="stVegaLiteChart"]:not(:has(svg, canvas))`;
  const timers = new Set();
  const downloads = new Set();
  let run = "finished";
  let calmTurns = 0;
  const stir = () => (calmTurns = 0);

  const { setTimeout: set, clearTimeout: clear } = window;
  window.setTimeout = (callback, delay, ...rest) => {
    if (delay > DEBOUNCE_MILLISECONDS) return set(callback, delay, ...rest);
    const id = set(() => {
      timers.delete(id);
      stir();
      callback?.(...rest);
    }, delay);
    timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clear(id);
  };

  // The numbers of a message's fields. Each holds a varint, or that many bytes.
  function fieldsOf(message) {
    const bytes = new Uint8Array(message);
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let weight = 1; ; weight *= 128) {
        value += (bytes[at] & 127) * weight;
        if (!(bytes[at++] & 128)) return value;
      }
    };
    const found = [];
    while (at < bytes.length) {
      const [tag, value] = [varint(), varint()];
      found.push(tag >> 3);
      if ((tag & 7) === 2) at += value;
    }
    return found;
  }

  // The page calls itself idle from a click until the server's answer, so this follows the messages.
  function received({ data }) {
    const found = fieldsOf(data);
    if (found.includes(fields.started)) run = "started";
    if (found.includes(fields.finished) && run === "started") run = "finished";
    stir();
  }
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    this.addEventListener("message", received);
    if (fieldsOf(message).includes(fields.requested)) run = "requested";
    send.call(this, message);
  };

  // The code for charts, tables and most controls is loaded when it is first needed.
  new MutationObserver((changes) => {
    stir();
    for (const node of changes.flatMap((change) => [...change.addedNodes])) {
      if (node.rel !== "modulepreload" || document.readyState === "loading") continue;
      downloads.add(node);
      for (const end of ["load", "error"]) node.addEventListener(end, () => downloads.delete(node));
    }
  }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

  const moves = (animation) =>
    animation.playState === "running" && animation.effect.getComputedTiming().endTime < Infinity;

  window.unfinished = () => {
    if (run !== "finished") return `a run was ${run}`;
    if (!document.querySelector('[data-test-script-state="notRunning"]')) return "the script runs";
    if (timers.size) return "a timer is pending";
    if (downloads.size || document.fonts.status === "loading") return "code or a font is loading";
    if (document.querySelector(UNDRAWN)) return "an element is not drawn";
    if (document.getAnimations().some(moves)) return "an animation runs";
    return "";
  };

  // React and Vega draw in tasks of their own. Those are done once the browser has been idle after
  // each of two frames, in which nothing changed.
  let isWaiting = false;
  window.isSettled = () => {
    if (window.unfinished()) stir();
    else if (calmTurns >= 2) return !stir();
    else if (!isWaiting) {
      isWaiting = true;
      requestIdleCallback(() => {
        isWaiting = false;
        calmTurns++;
      });
    }
    return false;
  };
}
