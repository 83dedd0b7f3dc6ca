/**
 * Equations on one line, as a programmer would type them: `(a+b)/2`, `√49`, `x²`. Office stores
 * them as OMML, and OpenDocument and the web as MathML.
 * @module
 */

import { grouped, lowered, raised } from "./notation.ts";
import { child, type Element, setting, TEXT } from "./xml.ts";

/** The space keeps 2⅓ from reading as 21/3. */
function fraction(top: string, bottom: string): string {
  return ` (${grouped(top)}/${grouped(bottom)}) `;
}

function root(degree: string, base: string): string {
  return ` ${raised(degree)}√${grouped(base)} `;
}

function scripts(base: string, below: string, above: string): string {
  return base + lowered(below) + raised(above);
}

function tidy(text: string): string {
  return text.replace(/ +/g, " ").trim();
}

export function fromOmml(element: Element): string {
  return tidy(omml(element));
}

function omml(element: Element): string {
  const { tag, children } = element;
  const all = (name: string): string[] =>
    children.filter((each) => each.tag === name).map(fromOmml);
  const part = (name: string): string => all(name).join("");
  const option = (name: string): string | undefined => setting(child(element, `${tag}Pr`), name);
  switch (tag) {
    case "t":
      return element.text;
    case "del":
      return "";
    case "f":
      if (option("type") === "noBar") return `${part("num")}; ${part("den")}`;
      return fraction(part("num"), part("den"));
    case "rad":
      return root(part("deg"), part("e"));
    case "sSup":
    case "sSub":
    case "sSubSup":
      return scripts(part("e"), part("sub"), part("sup"));
    case "sPre":
      return ` ${scripts("", part("sub"), part("sup"))}${part("e")}`;
    case "nary":
      return `${scripts(option("chr") ?? "∫", part("sub"), part("sup"))} ${part("e")}`;
    case "limLow":
      return scripts(part("e"), part("lim"), "");
    case "limUpp":
      return scripts(part("e"), "", part("lim"));
    case "func":
      return ` ${part("fName")} ${part("e")} `;
    case "acc":
      return grouped(part("e")) + (option("chr") ?? "\u0302");
    case "bar":
      return `${grouped(part("e"))}\u0305`;
    case "d":
      return (option("begChr") ?? "(") + all("e").join(option("sepChr") ?? "|") +
        (option("endChr") ?? ")");
    case "m":
      return all("mr").join("; ");
    case "mr":
      return all("e").join(", ");
    case "eqArr":
      return all("e").join("; ");
    case "oMathPara":
      return all("oMath").join("; ");
    default:
      return children.map(omml).join("");
  }
}

export function fromMathml(element: Element): string {
  return tidy(mathml(element));
}

function mathml({ tag, text, attributes, children }: Element): string {
  if (tag === TEXT) return text.trim();
  if (tag.startsWith("annotation")) return "";
  const raw = children.filter((each) => each.tag !== TEXT || each.text.trim()).map(mathml);
  const parts = raw.map(tidy);
  const [first = "", second = "", third = ""] = parts;
  switch (tag) {
    case "mfrac":
      return fraction(first, second);
    case "msqrt":
      return root("", tidy(raw.join("")));
    case "mroot":
      return root(second, first);
    case "msup":
    case "mover":
      return scripts(grouped(first), "", second);
    case "msub":
    case "munder":
    case "msubsup":
    case "munderover":
      return scripts(first, second, third);
    case "mfenced":
      return (attributes.open ?? "(") + parts.join(", ") + (attributes.close ?? ")");
    case "mtable":
      return parts.join("; ");
    case "mtr":
      return parts.join(", ");
    default:
      return raw.join("");
  }
}
