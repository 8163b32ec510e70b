// Pictures in the message box: pasted, dropped, picked or photographed.

import type { VNode } from "preact";
import { useRef } from "preact/hooks";

import type { Image } from "../common/protocol.generated";
import { IconButton } from "./parts";

export const MAX_IMAGES = 8;
/** Services scale down what is larger. */
const MAX_SIDE_PX = 1568;
const MAX_UNCHANGED_BYTES = 1 << 20;
const JPEG_QUALITY = 0.85;

/** A photo is always drawn again, which also leaves out where it was taken. */
export async function imageOf(file: File): Promise<Image> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not an image that this browser can read. Use a PNG or a JPEG.`);
  });
  const scale = Math.min(MAX_SIDE_PX / Math.max(bitmap.width, bitmap.height), 1);
  const isUnchanged = file.type === "image/png" && scale === 1 && file.size <= MAX_UNCHANGED_BYTES;
  const url = isUnchanged ? await dataUrlOf(file) : redrawn(bitmap, scale);
  return { mediaType: isUnchanged ? file.type : "image/jpeg", base64: url.slice(url.indexOf(",") + 1) };
}

function dataUrlOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

function redrawn(bitmap: ImageBitmap, scale: number): string {
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot scale the image.");
  // A JPEG would make what is transparent black.
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", JPEG_QUALITY);
}

/** On a phone it also offers the camera. */
export function AttachButton({ onPick }: { onPick: (files: File[]) => void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const pick = (field: HTMLInputElement): void => {
    onPick([...(field.files ?? [])]);
    field.value = "";
  };
  return (
    <>
      <IconButton icon="device-camera" label="Attach an image" onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        accept="image/*"
        multiple
        hidden
        onChange={({ currentTarget }) => pick(currentTarget)}
      />
    </>
  );
}

export function Thumbnails({ images, onChange }: { images: Image[]; onChange: (images: Image[]) => void }): VNode {
  return (
    <ul class="thumbnails" aria-label="Images">
      {images.map(({ mediaType, base64 }, index) => (
        <li key={index}>
          <img src={`data:${mediaType};base64,${base64}`} alt={`Image ${index + 1}`} />
          <IconButton
            icon="close"
            label={`Remove image ${index + 1}`}
            onClick={() => onChange(images.toSpliced(index, 1))}
          />
        </li>
      ))}
    </ul>
  );
}
