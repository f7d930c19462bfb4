import type { KubeObject } from '../kube.ts';
import { projectPath } from '../paths.ts';
import { runProgram } from '../process.ts';

export interface Health {
  status: string;
  message: string;
}

/** Runs a health script under Lua 5.1, with only the libraries that a script in argocd-cm gets. */
export async function runHealthScript(objects: KubeObject[], script = projectPath('argocd/health.lua')) {
  if (objects.length === 0) return [];
  const input = objects.map((object) => `;(function() assess(${toLua(object)}) end)()`).join('\n');
  const { code, stdout, stderr } = await runProgram('lua', [projectPath('test/sandbox/argo/vm.lua'), script], {
    input: `local assess = ...${input}`,
  });
  if (code !== 0) throw new Error(`The health script failed: ${stderr}`);
  const fields = stdout.split('\0');
  return objects.map((_, index): Health => ({ status: fields[2 * index]!, message: fields[2 * index + 1]! }));
}

export function toLua(value: unknown): string {
  if (value === null || value === undefined) return 'nil';
  if (typeof value === 'string') {
    return `"${value.replace(/[^ -~\u0080-\uffff]|["\\]/g, (char) => `\\${String(char.charCodeAt(0)).padStart(3, '0')}`)}"`;
  }
  if (Array.isArray(value)) return `{${value.map(toLua).join(',')}}`;
  if (typeof value !== 'object') return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, field]) => `[${toLua(key)}]=${toLua(field)}`);
  return `{${fields.join(',')}}`;
}
