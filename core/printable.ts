/** Names and values come from Git and AWS, and must not drive the terminal that shows them or hide a character in it. */
export function printable(text: string): string {
  return text.replace(
    /[^ -\uffff]|[\x7f-\xa0\u200b\u2028-\u202f\u2066-\u2069\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
