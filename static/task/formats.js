// Numbers, money and times, as the study's language writes them.

/**
 * Rewrite each `<data value="2.5">` and `<data value="0.125" data-currency="EUR">`.
 * @param {ParentNode} within
 */
export function formatNumbers(within) {
  for (const data of within.querySelectorAll("data")) {
    data.textContent = formatNumber(Number(data.value), data.dataset.currency, data);
  }
}

/**
 * Nothing is rounded, since a bonus rate can be a fraction of a cent.
 * @param {number} value
 * @param {string} [currency]
 * @param {Element} [where]
 */
export function formatNumber(value, currency, where) {
  const money = currency ? /** @type {const} */ ({ style: "currency", currency }) : {};
  return value.toLocaleString(languageAt(where), { ...money, maximumFractionDigits: 10 });
}

/**
 * The first whole minute from a time on, by this computer's time zone.
 * @param {number} seconds since 1970
 */
export function formatTime(seconds) {
  const time = new Date(Math.ceil(seconds / 60) * 60_000);
  return time.toLocaleString(languageAt(), { dateStyle: "full", timeStyle: "short" });
}

/**
 * A typed number, with a point or a comma before its decimals.
 * @param {string} typed
 * @returns {number} NaN if it is none, or if its mark could separate thousands
 */
export function parseNumber(typed) {
  const digits = formatNumber(9_876_543_210).match(/\p{Nd}/gu)?.reverse() ?? [];
  const plain = typed.normalize("NFKC").replace("\u2212", "-").replace("\u066b", ".")
    .replace(/\p{Nd}/gu, (digit) => digits.includes(digit) ? `${digits.indexOf(digit)}` : digit);
  const mark = /^[+-]?[1-9]\d{0,2}([.,])\d{3}$/.exec(plain)?.[1];
  if (mark && !formatNumber(0.5).includes(mark)) return NaN;
  return /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/.test(plain) ? Number(plain.replace(",", ".")) : NaN;
}

/** @param {Element} where */
function languageAt(where = document.body) {
  const tag = where.closest("[lang]")?.getAttribute("lang") ?? "en";
  try {
    return Intl.getCanonicalLocales(tag);
  } catch {
    return tag.split("-")[0]; // what follows the language is no region or script
  }
}
