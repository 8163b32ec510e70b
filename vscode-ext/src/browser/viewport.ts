// Safari lays its keyboard over the page, and only the visual viewport shows that.

export function followKeyboard(): void {
  const viewport = window.visualViewport;
  if (!viewport) return;
  const follow = (): void => {
    // Zooming in also shrinks it, and must not move anything.
    if (viewport.scale > 1.01) return;
    document.body.style.setProperty("--visible-height", `${viewport.height}px`);
    document.body.style.setProperty("--visible-top", `${viewport.offsetTop}px`);
  };
  for (const change of ["resize", "scroll"]) viewport.addEventListener(change, follow);
}
