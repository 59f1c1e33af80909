// Lists the text on a page that is clipped, or that overlaps other text, and empty charts.
() => {
  const SLACK = 1.5;
  // A line's box is taller than its letters.
  const LEADING = 0.2;
  const main = document.querySelector('[data-testid="stMain"]') ?? document.body;
  // A menu shows only the start of a long entry, and all of it when opened.
  const MENUS = '[data-testid="stMultiSelect"] :not(label, label *)';
  const SKIPPED = `style, script, pre, canvas, .katex, [data-testid="stIconMaterial"], ${MENUS}`;
  const faults = [];
  const boxes = [];

  const isOutside = (box, frame, vertically) =>
    box.left < frame.left - SLACK ||
    box.right > frame.right + SLACK ||
    (vertically && (box.top < frame.top - SLACK || box.bottom > frame.bottom + SLACK));

  const isClipped = (box, element) => {
    for (let outer = element; outer !== main.parentElement; outer = outer.parentElement) {
      const style = getComputedStyle(outer);
      const scrollsOnPurpose = outer === main || outer.matches('[class*="st-key-scrolls"]');
      if (style.overflowX !== "visible" || outer === main) {
        if (isOutside(box, outer.getBoundingClientRect(), !scrollsOnPurpose)) return true;
      }
      if (scrollsOnPurpose) return false;
    }
    return false;
  };

  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const element = node.parentElement;
    const text = node.textContent.trim();
    const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    const forScreenReaders = element.closest("p, span, label, div")?.offsetWidth <= 1;
    if (!text || !shown || forScreenReaders || element.closest(SKIPPED)) continue;
    const mark = element.closest("text")?.__data__;
    if (mark?.stroke) continue; // The halo behind a name.
    if (mark && text.endsWith("…") && !String(mark.text).includes(text)) {
      faults.push(`cut short: ${text}`);
    }
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const line of range.getClientRects()) {
      const inset = LEADING * Math.min(line.width, line.height);
      const [x, y] = mark?.angle ? [inset, 0] : [0, inset];
      const box = new DOMRect(line.x + x, line.y + y, line.width - 2 * x, line.height - 2 * y);
      if (isClipped(box, element)) faults.push(`clipped: ${text}`);
      else if (!element.closest('[class*="st-key-scrolls"]')) boxes.push({ box, text });
    }
  }

  for (const chart of main.querySelectorAll('[data-testid="stVegaLiteChart"]')) {
    if (!chart.querySelector(".role-mark > *")) faults.push("a chart is empty");
  }

  boxes.forEach(({ box: a, text }, k) => {
    for (const { box: b, text: other } of boxes.slice(0, k)) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (across > SLACK && down > SLACK) faults.push(`overlap: ${text} | ${other}`);
    }
  });
  return [...new Set(faults)];
}
