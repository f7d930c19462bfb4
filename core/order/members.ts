import type { ObjectName } from '../identity.ts';

// Argo CD may apply two objects of a wave far apart, and only the render knows what a commit holds. So the render
// lists the objects of each source in a ConfigMap that is applied first, and marks each object with its entry.

/** On a list: the key of its Application. It is outside `ackord/`, where a controller refuses keys that it does not know. */
export const MEMBERS_LABEL = 'members.ackord/application';
/** On an object: the key of its Application, and the digest of its spec. */
export const MEMBER_ANNOTATION = 'members.ackord/entry';

export interface Member extends ObjectName {
  wave: number;
  digest: string;
}

export interface Entry {
  application: string;
  digest: string;
}

export function printEntry({ application, digest }: Entry): string {
  return `${application} ${digest}`;
}

export function parseEntry(text: string | undefined): Entry | undefined {
  const [application, digest] = text?.split(' ') ?? [];
  return application && digest ? { application, digest } : undefined;
}

export function printMember({ kind, namespace, name, wave, digest }: Member): string {
  return `${kind}/${namespace}/${name} ${wave} ${digest}\n`;
}

export function parseMembers(text: string): Member[] {
  return Array.from(
    text.matchAll(/^(\w+)\/([^/\s]*)\/(\S+) (-?\d+) (\w+)$/gm),
    ([, kind = '', namespace = '', name = '', wave, digest = '']) => ({
      kind,
      namespace,
      name,
      wave: Number(wave),
      digest,
    }),
  );
}
