// Runs beside a page. Each aspect gives what it found, and the faults.

globalThis.helve = (() => {
  const SMALLEST_FONT_PX = 12;
  const MAX_FAULTS = 50;
  const MAX_TEXT = 20_000;
  const PATIENCE_MS = 3000;
  const CONTROLS = "a[href], button, input, select, textarea, summary, [onclick], [role=button], [role=link]";
  /** Inside these, arrow keys move among the controls. */
  const COMPOSITES = "[role=tablist], [role=menu], [role=menubar], [role=toolbar], [role=grid], [role=tree]";
  const TEXT_FIELDS = "textarea, input:not([type]), input:is([type=text], [type=email], [type=search], [type=number])";
  const PICTURES = "img, video, canvas, svg";
  const FOCUS_STYLES = [
    "opacity",
    "transform",
    "outline",
    "boxShadow",
    "border",
    "backgroundColor",
    "color",
    "textDecoration",
  ];

  const all = (selector) => [...document.querySelectorAll(selector)];
  const lineage = (element) => (element ? [element, ...lineage(element.parentElement)] : []);
  const finding = (found, faults) => ({ found, faults: [...new Set(faults.filter(Boolean))].slice(0, MAX_FAULTS) });

  /** Text that is there only for screen readers is a pixel wide. */
  function isShown(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 1 && height > 1 && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  }

  function nameOf(element) {
    const mark = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
    const text = element.textContent.trim().replace(/\s+/g, " ").slice(0, 30);
    return `${element.localName}${mark}${text && ` "${text}"`}`;
  }

  function texts() {
    const hasText = (node) => node.nodeType === Node.TEXT_NODE && node.data.trim();
    const showsText = (element) => element.matches(TEXT_FIELDS) || [...element.childNodes].some(hasText);
    return all("body, body *").filter((element) => showsText(element) && isShown(element));
  }

  /** The browser mixes the colours, whatever notation they are in. */
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminanceOf(layers) {
    for (const [colour, alpha] of layers) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  /** `layers` are the element and what is behind it. `null` over an image or a gradient. */
  function contrastOver(layers) {
    const styles = layers.map((one) => getComputedStyle(one));
    const opaque = styles.findIndex((style) => style.backgroundColor.startsWith("rgb("));
    const behind = opaque < 0 ? styles : styles.slice(0, opaque + 1);
    const isPicture = (style, index) => style.backgroundImage !== "none" || layers[index].matches(PICTURES);
    if (behind.some(isPicture)) return null;
    const paper = styles.at(-1).colorScheme === "dark" ? "#121212" : "white";
    const ground = [paper, ...behind.map((style) => style.backgroundColor).reverse()].map((colour) => [colour, 1]);
    const opacity = behind.reduce((product, style) => product * Number(style.opacity), 1);
    const pair = [luminanceOf(ground), luminanceOf([...ground, [styles[0].color, opacity]])];
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
  }

  /** Text may lie over something other than its ancestors. Finding out takes a scroll, so it is done only in doubt. */
  function contrastOf(element) {
    const likely = contrastOver(lineage(element));
    if (likely === null || likely >= neededContrast(element)) return likely;
    const { x, y } = middleOf(element);
    const stack = document.elementsFromPoint(x, y);
    const below = stack.includes(element) ? stack.slice(stack.indexOf(element)) : lineage(element);
    return contrastOver([...new Set([...below, document.body, document.documentElement])]);
  }

  function middleOf(element) {
    element.scrollIntoView({ block: "center", behavior: "instant" });
    // Its text may fill only a part of it.
    const content = new Range();
    content.selectNodeContents(element);
    const { x, y, width, height } = content.getClientRects()[0] ?? element.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  }

  /** WCAG 2, level AA. */
  function neededContrast(element) {
    const { fontSize, fontWeight } = getComputedStyle(element);
    return parseFloat(fontSize) >= (Number(fontWeight) >= 700 ? 18.66 : 24) ? 3 : 4.5;
  }

  function finishAnimations() {
    for (const animation of document.getAnimations()) {
      if (animation.playbackRate && animation.effect?.getComputedTiming().endTime < Infinity) animation.finish();
    }
  }

  /** The focus may be shown on what is around or beside a control. */
  function lookOf(element) {
    const lookAt = (style) =>
      FOCUS_STYLES.map((name) => (name === "outline" && /none|\b0px/.test(style.outline) ? "" : style[name]));
    const near = [element, element.parentElement, element.nextElementSibling].filter(Boolean);
    const pseudo = ["::before", "::after"].map((name) => getComputedStyle(element, name));
    return [...near.map((one) => getComputedStyle(one)), ...pseudo].map(lookAt).join();
  }

  const keys = { unfocused: new Map(), stops: new Set(), unmarked: [], last: null, isRound: false };

  return {
    nameOf,

    async ready() {
      for (const image of document.images) image.loading = "eager";
      // Some content shows itself only once it has been scrolled to.
      const screens = Math.min(Math.ceil(document.documentElement.scrollHeight / innerHeight), 20);
      for (let screen = screens - 1; screen >= 0 && screens > 1; screen--) {
        scrollTo({ top: screen * innerHeight, behavior: "instant" });
        await new Promise((done) => setTimeout(done, 50));
      }
      const loads = [document.fonts.ready, ...[...document.images].map((image) => image.decode())];
      await Promise.race([Promise.allSettled(loads), new Promise((done) => setTimeout(done, PATIENCE_MS))]);
      finishAnimations();
    },

    pointOf(selector) {
      const element = all(selector).find(isShown);
      return element ? middleOf(element) : null;
    },

    layout(width) {
      const { scrollWidth, scrollHeight, clientWidth } = document.documentElement;
      const rightOf = (element) => Math.round(element.getBoundingClientRect().right + scrollX);
      const isHeld = (element) =>
        lineage(element.parentElement)
          .slice(0, -2)
          .some((one) => getComputedStyle(one).overflowX !== "visible");
      const sticksOut = (element) => isShown(element) && rightOf(element) > clientWidth + 1 && !isHeld(element);
      const culprits = all("body *").filter((element) => sticksOut(element) && !sticksOut(element.parentElement));
      const isCut = (element) => {
        const { overflow, textOverflow, webkitLineClamp } = getComputedStyle(element);
        const isLarger =
          element.scrollWidth > element.clientWidth + 1 || element.scrollHeight > element.clientHeight + 4;
        const isClipped = /hidden|clip/.test(overflow) && textOverflow === "clip" && webkitLineClamp === "none";
        // One that lies wholly beside the screen is a closed drawer.
        const crossesEdge = !overflows && sticksOut(element) && element.getBoundingClientRect().left < clientWidth - 1;
        return (isClipped && isLarger && element !== document.body) || crossesEdge;
      };
      const overflows = scrollWidth > clientWidth + 1;
      const text = (document.body?.innerText ?? "").replace(/\s+/g, " ").trim().slice(0, MAX_TEXT).toWellFormed();
      const content = { text, parts: all(`${CONTROLS}, ${PICTURES}, li, tr`).filter(isShown).length };
      const measured = finding(`The page is ${scrollWidth}x${scrollHeight}.`, [
        !texts().length && !all("img, svg, canvas, video, input").some(isShown) && "The page is blank",
        clientWidth > width && `It is laid out ${clientWidth}px wide. Add a viewport meta tag with width=device-width`,
        overflows && `It overflows sideways by ${scrollWidth - clientWidth}px`,
        ...culprits.map((element) => overflows && `${nameOf(element)} reaches to ${rightOf(element)}px`),
        ...texts().map((element) => isCut(element) && `The text of ${nameOf(element)} is cut off`),
      ]);
      return { ...measured, content };
    },

    type() {
      const sized = texts().map((element) => [element, +parseFloat(getComputedStyle(element).fontSize).toFixed(1)]);
      const sizes = [...new Set(sized.map(([, size]) => size))].sort((one, other) => one - other);
      const isSmall = ([element, size]) => size < SMALLEST_FONT_PX && !element.closest("sub, sup");
      return finding(
        `Font sizes in px: ${sizes.slice(0, 20).join(", ") || "none"}.`,
        sized.filter(isSmall).map(([element, size]) => `${nameOf(element)} is ${size}px, under ${SMALLEST_FONT_PX}`),
      );
    },

    images() {
      const images = [...document.images].filter((image) => image.checkVisibility() && (image.currentSrc || image.src));
      const sourceOf = (image) => image.getAttribute("src")?.slice(0, 100) ?? nameOf(image);
      return finding(
        `Images: ${images.length}.`,
        images.flatMap((image) => [
          !image.naturalWidth && `${sourceOf(image)} is broken`,
          !image.matches("[alt], [aria-label], [aria-hidden=true]") && `${sourceOf(image)} has no alt text`,
        ]),
      );
    },

    accessibility() {
      const readable = texts().filter((element) => !element.closest(":disabled, [aria-hidden=true], svg"));
      const measured = readable.map((element) => [element, contrastOf(element)]).filter(([, ratio]) => ratio);
      const shown = (ratio) => (Math.floor(ratio * 100) / 100).toFixed(2);
      const lowest = measured.reduce((least, [, ratio]) => Math.min(least, ratio), Infinity);
      const unmeasured = readable.length - measured.length;
      return finding(
        (measured.length ? `The lowest contrast is ${shown(lowest)}.` : "No contrast was measured.") +
          (unmeasured ? ` Texts over images or gradients, and so not measured: ${unmeasured}.` : ""),
        [
          !document.documentElement.lang && "The html element has no lang",
          !document.title && "The page has no title",
          ...measured
            .filter(([element, ratio]) => ratio < neededContrast(element))
            .map(
              ([element, ratio]) => `${nameOf(element)} has contrast ${shown(ratio)}, under ${neededContrast(element)}`,
            ),
        ],
      );
    },

    beforeKeys() {
      document.activeElement?.blur();
      finishAnimations();
      keys.unfocused = new Map(all(`${CONTROLS}, [tabindex]`).map((element) => [element, lookOf(element)]));
    },

    afterTab() {
      const focused = document.activeElement;
      finishAnimations();
      // A date field or a frame keeps the focus for several presses.
      keys.isRound = keys.stops.has(focused) && (focused !== keys.last || focused === document.body);
      keys.stops.add((keys.last = focused));
      if (keys.unfocused.get(focused) === lookOf(focused)) keys.unmarked.push(focused);
      return keys.isRound ? "round" : "more";
    },

    interaction() {
      const exempt = `:disabled, [inert], [type=radio], ${COMPOSITES}`;
      const isMissed = (element) => isShown(element) && !keys.stops.has(element) && !element.closest(exempt);
      const missed = keys.isRound && !document.querySelector(":modal") ? all(CONTROLS).filter(isMissed) : [];
      keys.stops.delete(document.body);
      return finding(`Stops of the Tab key: ${keys.stops.size}${keys.isRound ? "" : " or more"}.`, [
        ...missed.map((element) => `${nameOf(element)} cannot be reached by keyboard`),
        ...keys.unmarked.map((element) => `${nameOf(element)} does not show that it has the focus`),
      ]);
    },
  };
})();
