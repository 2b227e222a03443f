// Parses JSON that a user typed, but only if writing it out again would say the same.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** @param {string} token */
function isRoundedOnParsing(token) {
  const number = Number(token);
  return /^-?\d+$/.test(token) ? !Number.isSafeInteger(number) : Math.abs(number) === Infinity;
}

/**
 * JSON.parse keeps only the last of a repeated key, and rounds very large numbers.
 * @param {string} text
 * @returns {unknown} undefined if the text is not JSON, or if parsing would lose some of it
 */
export function parseLosslessly(text) {
  try {
    const value = JSON.parse(text);
    const typed = text.match(STRING_OR_NUMBER) ?? [];
    const kept = JSON.stringify(value).match(STRING_OR_NUMBER) ?? [];
    return typed.length === kept.length && !typed.some(isRoundedOnParsing) ? value : undefined;
  } catch {
    return undefined;
  }
}
