import type { ArgoAccess } from './servers.ts';

/** Calls Argo CD's REST API, which is what its web UI shows. A body makes the call a POST. */
export async function argoRequest({ server, token }: ArgoAccess, path: string, body?: object): Promise<any> {
  const response = await fetch(`http://${server}/api/v1/${path}`, {
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  const reply: any = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}
