import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fields } from '../../../core/values.ts';
import { problemOf, Refusal } from '../../../plugin/problems.ts';
import { run } from '../../../plugin/sources/program.ts';
import { withScratch } from '../../../plugin/sources/scratch.ts';

export interface Filling {
  texts: readonly string[];
  parameters: Fields;
}

/** Base64 keeps `<no value>`, which Argo CD prints and Helm would remove from its output. */
const OUTPUT = `filled: |
{{- range $filling := .Files.Get "fillings.json" | fromJsonArray }}
  -{{ range $filling.names }} :{{ include . $filling.parameters | b64enc }}{{ end }}
{{- end }}
`;

/** Argo CD's own two functions, which Helm lacks, as templates. */
const NORMALIZE = `{{ define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}`;
const SLUG = `{{ $slug := regexReplaceAll "[-.]+" (include "normalize" .) "-" }}`;

const ACTION = /\{\{(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`])*?\}\}/g;
const STRING_OR_FUNCTION =
  /"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.$])(?:(normalize)|(slugify)(?: +(\d+))?(?: +(true|false))?)\b/g;

/** Fills each text with its parameters, as Go's templates with Sprig do, in one run of Helm. */
export function fillGoTemplates(fillings: readonly Filling[]): Promise<string[][]> {
  const texts = [...new Set(fillings.flatMap((filling) => filling.texts))];
  const nameOf = new Map(texts.map((text, index) => [text, `field-${index}`]));
  const helpers = new Set([NORMALIZE]);
  const definitions = texts.map((text) => `{{ define "${nameOf.get(text)}" }}${forHelm(text, helpers)}{{ end }}`);
  const files = {
    'Chart.yaml': '{apiVersion: v2, name: template, version: 1.0.0}',
    'fillings.json': JSON.stringify(
      fillings.map((filling) => ({
        parameters: filling.parameters,
        names: filling.texts.map((text) => nameOf.get(text)),
      })),
    ),
    'templates/_fields.tpl': [...helpers, ...definitions].join('\n'),
    'templates/filled.yaml': OUTPUT,
  };
  return withScratch(async (chart) => {
    mkdirSync(join(chart, 'templates'));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(chart, name), text);
    const { stdout } = await run('helm', ['template', '.'], chart).catch((error: unknown) => {
      throw new Refusal(`its Go template cannot be filled: ${gistOf(problemOf(error).message)}`, problemOf(error));
    });
    return Array.from(stdout.matchAll(/^ {2}-(.*)$/gm), ([, line = '']) =>
      Array.from(line.matchAll(/:(\S*)/g), ([, encoded = '']) => Buffer.from(encoded, 'base64').toString()),
    );
  });
}

/** Turns calls of Argo CD's functions into calls of templates, which take their last argument in the same ways. */
function forHelm(text: string, helpers: Set<string>): string {
  const call = (
    whole: string,
    ...[normalize, slugify, length = '50', smart = 'true']: (string | undefined)[]
  ): string => {
    if (!slugify) return normalize ? 'include "normalize"' : whole;
    const name = `slugify-${length}-${smart}`;
    const atWord = smart === 'true' ? `regexFind "^.{1,${length}}-" $slug | trimSuffix "-"` : '""';
    const cut = `{{ ${atWord} | default (trunc ${length} $slug) }}`;
    helpers.add(
      `{{ define "${name}" }}${SLUG}{{ if le (len $slug) ${length} }}{{ $slug }}{{ else }}${cut}{{ end }}{{ end }}`,
    );
    return `include "${name}"`;
  };
  return text.replace(ACTION, (action) => action.replace(STRING_OR_FUNCTION, call));
}

/** Helm names the files of the scratch chart before it comes to the point. */
function gistOf(message: string): string {
  return message
    .replace(/\s*Use --debug.*/s, '')
    .replace(/^.*(?:_fields\.tpl|filled\.yaml)[\d:)]*\s*(?:executing "[^"]*" )?/s, '')
    .replace(/\s+/g, ' ');
}
