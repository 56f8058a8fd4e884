// Helps with choosing what to compare: the ticks in the list of runs, and the form of the comparison.

/**
 * Keeps at most two runs ticked, and says which.
 * @type {(form: HTMLElement) => void}
 */
function followTicks(form) {
  const hint = /** @type {HTMLElement} */ (document.getElementById("chosen"));
  const advice = hint.textContent;
  const ticked = () => /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input:checked")]);
  /** @type {HTMLInputElement[]} */
  let chosen = [];

  function update() {
    chosen = [...new Set([...chosen, ...ticked()])].filter((box) => box.checked);
    for (const box of chosen.splice(0, chosen.length - 2)) box.checked = false;
    const [first, second] = ticked().map((box) => box.value);
    hint.textContent = first ? `${first} against ${second ?? "…"}` : advice;
    document.getElementById("compare")?.classList.toggle("primary", Boolean(second));
  }

  form.addEventListener("change", update);
  addEventListener("pageshow", update); // Back restores the ticks.
}

/**
 * Lists the parsers of whichever run is chosen on one side.
 * @type {(side: Element) => void}
 */
function followRunChoice(side) {
  const [run, parser] = side.querySelectorAll("select");
  run.addEventListener("change", () => {
    /** @type {string[]} */
    const names = JSON.parse(run.selectedOptions[0].dataset.parsers ?? "[]");
    const kept = parser.value;
    parser.replaceChildren(parser.options[0], ...names.map((name) => new Option(name, name, false, name === kept)));
  });
}

const list = document.getElementById("choosing");
if (list) followTicks(list);
for (const side of document.querySelectorAll("#sides fieldset")) followRunChoice(side);
