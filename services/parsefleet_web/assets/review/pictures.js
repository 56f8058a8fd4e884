// Fetches and decodes pictures before they are needed.

import { call, Refusal, whatToDo } from "./api.js";
import { notify } from "./notices.js";

const MOST_PICTURES = 16;

/** @type {Map<string, Promise<Picture>>} */
const pictures = new Map();

/** @type {(item: Item, isWholePage?: boolean) => Promise<Picture>} */
export function pictureOf(item, isWholePage = false) {
  const path = `pictures/${item.id}${isWholePage ? "?whole" : ""}`;
  const picture = pictures.get(path) ?? fetchPicture(path);
  pictures.delete(path); // A map keeps its order, so the one that was used longest ago is first.
  pictures.set(path, picture);
  for (const old of [...pictures.keys()].slice(0, -MOST_PICTURES)) pictures.delete(old);
  return picture;
}

/** @type {(path: string) => Promise<Picture>} */
async function fetchPicture(path) {
  try {
    /** @type {Drawn} */
    const { url, note, spot } = await call(path, null, (status) => notify("loading", whatToDo(status)));
    notify("loading");
    const image = Object.assign(new Image(), { src: url, draggable: false });
    image.alt = path.endsWith("?whole") ? "The whole page" : "The page around the spot";
    await image.decode();
    return { image, note, spot };
  } catch (error) {
    pictures.delete(path);
    const why = error instanceof Refusal ? error.message : "";
    return { image: null, note: `The page cannot be shown, so answer “unsure”. ${why}` };
  }
}
