const LONGEST_PATH = 120;
const MASK = '*';

/** Errs towards hiding: a masked word costs a reviewer little, and a token in a pull request cannot be taken back. */
function looksSecret(segment: string): boolean {
  const plain = segment.replace(/%[\da-f]{2}/gi, ' ');
  const digits = plain.replace(/\D/g, '').length;
  if (segment.length > 40 || digits >= 6) return true;
  // An email address, a parameter, or an IP address.
  if (/[@=]|%(25)*(40|3d)|\d+([.-]\d+){3}|::|%3a%3a/i.test(segment)) return true;
  // The key of a short link mixes cases and digits in a few characters.
  if (/[a-z]/.test(plain) && /.[A-Z]/.test(plain) && /\d[a-z]/i.test(plain)) return true;
  if (segment.length >= 16 && digits > 0 && /[A-Z]/.test(segment)) return true;
  return (plain.match(/[a-z\d]{8,}/gi) ?? []).some(
    (run) => run.length >= 20 || /\d.*\d|\d.{3,}|^[a-f]+$/.test(run) || /([A-Z].*){4}/.test(run),
  );
}

/** A logged path as a report may show it: without parameters, and with what may be a token or an identity masked. */
export function maskedPath(path: string | undefined): string {
  if (path === undefined) return '(redacted)';
  const [bare = ''] = path.split(/[?#;&]|%3f/i, 1);
  const masked = bare
    .split('/', LONGEST_PATH)
    .map((segment) => (segment.length > 2 && looksSecret(segment) ? MASK : segment))
    .join('/');
  return masked.length > LONGEST_PATH ? `${masked.slice(0, LONGEST_PATH).replace(/\p{Cs}$/u, '')}…` : masked;
}

export function maskedMethod(method: string | undefined): string {
  return method !== undefined && /^[A-Z-]{1,12}$/.test(method) ? method : MASK;
}
