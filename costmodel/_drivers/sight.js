// Lists what a page holds, in order, and says of each thing whether a person could see it, by scrolling if need be.
// It only reads. A row is [depth, role, name, text, seen, sized], and a piece of text has the role "text".
() => {
  const FAINT = 0.05, LONGEST = 300;
  const TAGS = {
    ARTICLE: "article", BUTTON: "button", DIALOG: "dialog", FIELDSET: "group", FORM: "form", IMG: "img", LI: "listitem",
    NAV: "navigation", OPTION: "option", OUTPUT: "status", PROGRESS: "progressbar", TABLE: "table", TD: "cell",
    TEXTAREA: "textbox", TR: "row", H1: "heading", H2: "heading", H3: "heading", H4: "heading", H5: "heading", H6: "heading",
  };
  const INPUTS = {
    button: "button", submit: "button", reset: "button", image: "button", file: "button", checkbox: "checkbox",
    radio: "radio", range: "slider", number: "spinbutton", search: "searchbox",
  };
  const rows = [];

  const roleOf = element => {
    const tag = element.tagName, given = element.getAttribute("role")?.trim().split(" ")[0];
    if (given) return given == "image" ? "img" : given;
    if (tag == "INPUT") return INPUTS[element.type] ?? "textbox";
    if (tag == "SELECT") return element.multiple || element.size > 1 ? "listbox" : "combobox";
    if (tag == "SECTION" && element.matches("[aria-label], [aria-labelledby]")) return "region";
    return tag == "A" && element.hasAttribute("href") ? "link" : TAGS[tag] ?? "generic";
  };
  const childrenOf = node => node.assignedNodes?.().length ? node.assignedNodes() : (node.shadowRoot ?? node).childNodes;
  const textOf = (node, without) =>
    node == without ? "" : node.nodeType == 3 ? node.data : [...childrenOf(node)].map(each => textOf(each, without)).join("");
  const labelOf = element => {
    const ids = element.getAttribute("aria-labelledby")?.split(" ") ?? [];
    const words = nodes => [...nodes].filter(Boolean).map(node => textOf(node, element)).join(" ").trim();
    return words(ids.map(id => element.getRootNode().getElementById(id))) || element.getAttribute("aria-label")
      || words(element.labels ?? []) || element.getAttribute("alt")
      || (element.matches("input:is([type=button], [type=submit], [type=reset])") ? element.value : "")
      || (element.matches("fieldset, table") ? words(element.querySelectorAll(":scope > :is(legend, caption)")) : "");
  };

  // An area is a range of x and a range of y. One pixel is how text is kept for screen readers alone.
  const areaOf = box => [[box.left, box.right], [box.top, box.bottom]];
  const common = ([from, to], [start, end]) => [Math.max(from, start), Math.min(to, end)];
  const isWide = ([from, to]) => to - from > 1;
  const meets = (box, area) => areaOf(box).every((range, axis) => isWide(common(range, area[axis])));
  const clipped = (element, style, area) => {
    const overflows = [style.overflowX, style.overflowY];
    if (overflows.every(each => each == "visible") || ["inline", "contents"].includes(style.display)) return area;
    const beyond = [element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight];
    return areaOf(element.getBoundingClientRect()).map((range, axis) => {
      if (overflows[axis] == "visible") return area[axis];
      const shown = common(range, area[axis]), scrolls = ["auto", "scroll"].includes(overflows[axis]);
      return scrolls && isWide(shown) ? [shown[0] - beyond[axis], shown[1] + beyond[axis]] : shown;
    });
  };
  const isCutAway = style =>
    /^inset\((50|100)%\)|^circle\(0(px|%)?[ )]/.test(style.clipPath)
    || (/absolute|fixed/.test(style.position) && /^rect\(([01]px,? ?){4}\)/.test(style.clip));
  const hasInk = (element, style) =>
    element.ownerSVGElement || !/^rgba\(.*, 0\)$|\/ 0\)$/.test(style.webkitTextFillColor)
    || style.textShadow != "none" || parseFloat(style.webkitTextStrokeWidth) > 0;

  // Playwright lists some text that is not rendered at all, such as that of a closed web component.
  const addUnrendered = (node, depth) => {
    if (node.nodeType == 3 && node.data.trim()) rows.push([depth, "text", "", node.data, false, true]);
    if (node.nodeType == 1 && !/^(script|style|noscript)$/.test(node.localName)) {
      for (const child of childrenOf(node)) addUnrendered(child, depth);
    }
    return {seen: false, text: "", spoken: ""};
  };

  // `outer` is what its ancestors leave of it. Gives whether it is seen, its text, and the part that names it.
  const visit = (element, depth, outer) => {
    const style = element.ownerDocument.defaultView.getComputedStyle(element);
    if (outer.isShut || style.display == "none") return addUnrendered(element, depth);
    const isRoot = element == outer.page.root, isOnTop = element.matches(":modal, :popover-open");
    const isFixed = style.position == "fixed" && !element.offsetParent;
    const area = isFixed ? outer.page.window : isOnTop ? outer.page.whole
      : /absolute|fixed/.test(style.position) ? outer.placed : outer.area;
    const opacity = isCutAway(style) ? 0 : (isOnTop ? outer.page.opacity : outer.opacity) * style.opacity;
    const isPainted = opacity > FAINT && style.visibility == "visible";
    const inner = {
      ...outer, opacity, area: isRoot ? area : clipped(element, style, area),
      backed: outer.backed || style.backgroundClip == "text",
    };
    if (style.position != "static" || style.transform != "none") inner.placed = inner.area;
    const box = element.getBoundingClientRect();
    let seen = isPainted && meets(box, area), text = "", spoken = "";
    // A styled checkbox, or an editor, keeps its real input out of sight and draws one in its place.
    const isDrawn = element.matches("input, textarea, select, option, optgroup");
    if (isDrawn) seen ||= outer.seen;
    inner.seen = seen || (outer.seen && style.display == "contents");

    const role = roleOf(element), children = element.tagName == "TEXTAREA" ? [] : childrenOf(element);
    const label = labelOf(element), row = [depth, role, label, "", false, areaOf(box).every(isWide)];
    if (role != "generic" || label || children.length > 1) rows.push(row), depth++;
    const addText = (words, isSeen) => {
      text += words, spoken += words;
      if (words.trim()) rows.push([depth, "text", "", words, isSeen, true]), seen ||= isSeen;
    };
    const addGenerated = which => {
      const content = element.ownerDocument.defaultView.getComputedStyle(element, which).content;
      if (content.startsWith('"')) addText(content.split('"')[1], isPainted && inner.seen);
    };
    const isLegible = isPainted && (inner.backed || hasInk(element, style));
    const isShut = element.matches("details:not([open])");
    addGenerated("::before");
    if (role == "img" && label) addText(label, seen);
    for (const child of children) {
      if (child.nodeType == 1) {
        const found = visit(child, depth, isShut && child.tagName != "SUMMARY" ? {...inner, isShut} : inner);
        seen ||= found.seen, text += found.text, spoken += found.spoken;
      } else if (child.nodeType == 3 && child.data.trim()) {
        outer.page.range.selectNodeContents(child);
        const isInView = () => [...outer.page.range.getClientRects()].some(box => meets(box, inner.area));
        addText(child.data, isDrawn ? seen : isLegible && !isShut && isInView());
      } else if (child.nodeType == 3) addText(" ", false);
    }
    addGenerated("::after");
    if (element.contentDocument?.body) visitPage(element.contentDocument, depth, seen ? opacity : 0);

    const hint = element.getAttribute("title") ?? element.getAttribute("placeholder") ?? "";
    const isNamedByText = /^(button|link|tab|menuitem.*|option|checkbox|radio|switch|treeitem|heading|(grid)?cell|tooltip)$/;
    [text, spoken] = [text, spoken].map(each => each.replace(/\s+/g, " ").slice(0, LONGEST));
    row[2] ||= (isNamedByText.test(role) && spoken.trim()) || hint;
    row[3] = !label && isNamedByText.test(role) ? text.trim() : "";
    row[4] = seen;
    const isSilent = element.getAttribute("aria-hidden") == "true", gap = style.display == "inline" ? "" : " ";
    return {seen, text: gap + text + gap, spoken: isSilent ? "" : gap + (label || spoken) + gap};
  };

  const visitPage = (document, depth, opacity) => {
    const view = document.defaultView, {body, documentElement: html} = document, scroller = document.scrollingElement ?? html;
    // The window takes its overflow from the root, or else from the body.
    const root = view.getComputedStyle(html).overflow == "visible" ? body : html, style = view.getComputedStyle(root);
    const window = [[0, view.innerWidth], [0, view.innerHeight]], beyond = scroller.scrollWidth - scroller.clientWidth;
    const left = -view.scrollX - (style.direction == "rtl" ? beyond : 0);
    const across = /hidden|clip/.test(style.overflowX) ? window[0] : [left, left + scroller.scrollWidth];
    // A modal often locks the page's scrolling, for only as long as it is open.
    const whole = [across, [-view.scrollY, Infinity]], page = {root, window, whole, opacity, range: document.createRange()};
    visit(body, depth, {page, area: whole, placed: whole, opacity: opacity * view.getComputedStyle(html).opacity, seen: true});
  };

  if (document.body) visitPage(document, 0, 1);
  rows.push([0, "document", document.title, "", true, true]);
  return `costmodel-sight:${encodeURIComponent(JSON.stringify(rows))};`;
}
