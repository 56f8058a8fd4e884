// The dialog for a note or a correction. They are stored with the item's answer.

const WORD_FIELDS = /** @type {const} */ (["text", "first", "second"]);

/**
 * Opens the dialog. `onSave` gets what was entered, or undefined if that is nothing.
 * @type {(turn: Turn, onSave: (remarks: Remarks | undefined) => void) => void}
 */
export function editRemarks({ item, remarks }, onSave) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("remarks"));
  const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  /** @param {(typeof WORD_FIELDS)[number]} name */
  const corrected = (name) => (field(name).value.trim() === item[name] ? "" : field(name).value.trim());

  for (const name of WORD_FIELDS) {
    field(name).value = remarks?.[name] || item[name];
    field(name).closest("label")?.toggleAttribute("hidden", !item[name]);
  }
  field("note").value = remarks?.note ?? "";
  field("leave_out").checked = remarks?.leave_out ?? false;
  field("cancel").onclick = () => dialog.close();
  form.onsubmit = () => {
    const words = { text: corrected("text"), first: corrected("first"), second: corrected("second") };
    const entered = { ...words, note: field("note").value.trim(), leave_out: field("leave_out").checked };
    onSave(Object.values(entered).some(Boolean) ? entered : undefined);
  };
  dialog.showModal();
}
