// The examples of a search: a stored figure or a query image, with or without a box on it.

import { imageUrl, parseRegion, regionText, thumbnailUrl } from "./names.js";
import { call, get } from "./server.js";

const MARK = "#xywh=percent:";
// Pixels. The server keeps no query image, so this tab keeps a copy of this size to show.
const PREVIEW_SIDE = 1000;
const pictures = new Map();

export function split(example) {
  const [name, region] = example.split(MARK);
  return { name, box: region && parseRegion(region) };
}

export const withBox = (name, box) => (box ? name + MARK + regionText(box) : name);

export const remember = (hit) => pictures.set(hit.figure, Promise.resolve(hit.image));

export async function addImage(file, parameters) {
  const { iri } = await call("POST", "api/images", { body: file, parameters, type: "application/octet-stream" });
  try {
    const bitmap = await createImageBitmap(file);
    const scale = Math.min(1, PREVIEW_SIDE / Math.max(bitmap.width, bitmap.height));
    const canvas = Object.assign(document.createElement("canvas"), {
      width: bitmap.width * scale,
      height: bitmap.height * scale,
    });
    const pen = canvas.getContext("2d");
    Object.assign(pen, { fillStyle: "white", imageSmoothingQuality: "high" }).fillRect(
      0,
      0,
      canvas.width,
      canvas.height,
    );
    pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    sessionStorage.setItem(iri, canvas.toDataURL("image/jpeg", 0.85));
  } catch {
    // Browsers cannot show TIFF, and may be out of room. The search works without a preview.
  }
  return iri;
}

// The address of its picture, if it has one.
export async function pictureOf(example, small = false) {
  const { name } = split(example);
  if (name.startsWith("urn:kg-pir:")) return sessionStorage.getItem(name);
  if (!pictures.has(name)) {
    const ofDocument = () => get("document", { name }).then((record) => record.figures.find((figure) => figure.image));
    const isFigure = /\/figure\/|^(?!http).*:/.test(name);
    pictures.set(
      name,
      (isFigure ? get("figure", { name }) : ofDocument()).then(
        (figure) => figure?.image,
        () => null,
      ),
    );
  }
  const image = await pictures.get(name);
  return image && (small ? thumbnailUrl : imageUrl)(image);
}

// A canvas of the picture's boxed part, turned clockwise.
export async function cutOut(source, box, degrees = 0) {
  const image = Object.assign(new Image(), { src: source });
  await image.decode();
  const { x, y, width, height } = box ?? { x: 0, y: 0, width: 100, height: 100 };
  const [across, down] = [(image.width * width) / 100, (image.height * height) / 100];
  const [cos, sin] = [Math.cos, Math.sin].map((of) => Math.abs(of((degrees * Math.PI) / 180)));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: across * cos + down * sin || 1,
    height: across * sin + down * cos || 1,
  });
  const pen = canvas.getContext("2d");
  Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, canvas.width, canvas.height);
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.rotate((degrees * Math.PI) / 180);
  pen.drawImage(
    image,
    (image.width * x) / 100,
    (image.height * y) / 100,
    across,
    down,
    -across / 2,
    -down / 2,
    across,
    down,
  );
  return canvas;
}
