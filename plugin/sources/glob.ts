import { Refusal } from '../problems.ts';

const TOKEN = /\\.|\*+|\[!?[^\]]+\]|./gsu;

/** Compiles a pattern as Argo CD does for `include` and `exclude`. Unlike in a shell, `*` also matches `/`. */
export function compileGlob(pattern: string): RegExp {
  let braces = 0;
  const source = pattern.replace(TOKEN, (token) => {
    if (token.startsWith('*')) return '.*';
    if (token === '?') return '.';
    if (token === '[') return token;
    if (token.startsWith('[')) return token.replace(/^\[\^/, '[\\^').replace(/^\[!/, '[^');
    if (token === '{') return (braces++, '(?:');
    if (token === '}' && braces > 0) return (braces--, ')');
    if (token === ',' && braces > 0) return '|';
    return token.replace(/^\\(?=.)/s, '').replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
  });
  try {
    return new RegExp(`^(?:${source})$`, 's');
  } catch {
    throw new Refusal(`"${pattern}" is not a valid pattern`, { fix: 'close each { and [, or escape it with \\' });
  }
}
