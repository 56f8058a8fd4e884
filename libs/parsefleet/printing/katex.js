// Gives each formula's MathML and glyphs, or null if it cannot be rendered. As JSON, which crosses to Python faster.
(formulas) => {
  const MAX_DEPTH = 500, MAX_GLYPHS = 4000;
  const OPTIONS = { displayMode: true, strict: "ignore", trust: false, maxExpand: 1000, maxSize: 500 };
  const isTooDeep = (node, depth) => depth > MAX_DEPTH || [...node.children].some((c) => isTooDeep(c, depth + 1));

  const render = (formula) => {
    if (formula === null) return null;
    const stage = document.createElement("div");
    try {
      katex.render(formula, stage, OPTIONS);
    } catch {
      return null;
    }
    // Laying out a very deep tree crashes the page.
    if (isTooDeep(stage, 0)) return null;
    document.body.replaceChildren(stage);

    const characters = [], centres = [];
    for (const span of stage.querySelectorAll(".katex-html span")) {
      const run = span.children.length ? [] : [...span.textContent];
      if (!run.length) continue;
      // KaTeX joins neighbouring characters in one span.
      const box = span.getBoundingClientRect(), width = box.width / run.length;
      run.forEach((character, index) => {
        if (/[\s\u200b]/.test(character)) return;
        characters.push(character);
        centres.push([box.x + (index + 0.5) * width, box.y + box.height / 2]);
      });
    }
    if (characters.length > MAX_GLYPHS) return null;

    stage.querySelector("annotation").remove();
    return { mathml: stage.querySelector("semantics").innerHTML.replace(/[\s\u200b]/g, ""), characters, centres };
  };
  return JSON.stringify(formulas.map(render));
}
