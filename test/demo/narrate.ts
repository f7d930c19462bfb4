import { styleText } from 'node:util';

type Style = Parameters<typeof styleText>[0];

const colourful = process.stdout.isTTY && !process.env.NO_COLOR;
const WIDTH = 100;

export const styled = (style: Style, text: string) => (colourful ? styleText(style, text) : text);

export function heading(text: string): void {
  console.log(`\n${styled('bold', text)}`);
}

export function say(text: string): void {
  for (const line of text.split('\n')) console.log(`   ${line}`);
}

/** A long message, wrapped and set off from the narration. */
export function quote(text: string): void {
  for (const line of text.match(new RegExp(`\\S.{0,${WIDTH - 12}}(?=\\s|$)|\\S+`, 'g')) ?? []) {
    say(`    ${styled('dim', '│')} ${line}`);
  }
}

/** Prints a claim if it is true, and ends the demo if it is not. */
export function claim(statement: string, isTrue: boolean, evidence?: unknown): void {
  if (!isTrue) throw new Error(`This claim is false: ${statement}\n${JSON.stringify(evidence ?? '', null, 2)}`);
  say(`${styled('green', '✓')} ${statement}`);
}
