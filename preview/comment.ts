import { readFileSync } from 'node:fs';
import { digest } from '../core/values.ts';
import { Refusal } from '../plugin/problems.ts';
import { lookUp } from '../plugin/values.ts';

const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;

/** The comments of one pull request or merge request. */
interface Thread {
  forge: 'GitHub' | 'GitLab';
  api: string;
  headers: Record<string, string>;
  path: string;
  update: (id: number) => [method: string, path: string];
}

interface Author {
  id?: number;
  type?: string;
}

interface Comment {
  id: number;
  body?: string;
  user?: Author;
  author?: Author;
}

/** The token may not write, as in a pull request from a fork. */
export class Forbidden extends Refusal {}

/** Creates or updates the one comment that this `key` has on the pull request or merge request that CI is building. */
export async function postComment(markdown: string, key: unknown, environment: NodeJS.ProcessEnv): Promise<void> {
  const thread = environment.CI_API_V4_URL ? gitLabThread(environment) : gitHubThread(environment);
  const marker = `<!-- ackord-preview ${digest(key)} -->`;
  const own = await findOwn(thread, marker);
  const [method, path] = own ? thread.update(own.id) : ['POST', thread.path];
  await request(thread, method, path, { body: `${marker}\n${markdown}` });
}

function gitHubThread(environment: NodeJS.ProcessEnv): Thread {
  const { GITHUB_REPOSITORY: repository, GITHUB_EVENT_PATH: event, GITHUB_REF: ref = '' } = environment;
  const fromEvent = event && lookUp(JSON.parse(readFileSync(event, 'utf8')), ['pull_request', 'number']);
  const number = Number(fromEvent || /^refs\/pull\/(\d+)\//.exec(ref)?.[1]);
  if (!repository || !number) {
    const fix = 'run it on a pull_request event of GitHub Actions, or in a merge request pipeline of GitLab CI';
    throw new Refusal('--comment finds no pull request or merge request in the environment', { fix });
  }
  const token = environment.GITHUB_TOKEN || environment.GH_TOKEN;
  if (!token) throw new Refusal('--comment needs a token', { fix: 'set GITHUB_TOKEN in the env of this step' });
  return {
    forge: 'GitHub',
    api: environment.GITHUB_API_URL || 'https://api.github.com',
    headers: { authorization: `Bearer ${token.trim()}`, accept: 'application/vnd.github+json' },
    path: `/repos/${repository}/issues/${number}/comments`,
    update: (id) => ['PATCH', `/repos/${repository}/issues/comments/${id}`],
  };
}

function gitLabThread(environment: NodeJS.ProcessEnv): Thread {
  const { CI_API_V4_URL: api = '', CI_MERGE_REQUEST_IID: number, GITLAB_TOKEN: token } = environment;
  const project = environment.CI_MERGE_REQUEST_PROJECT_ID || environment.CI_PROJECT_ID;
  if (!project || !number) {
    throw new Refusal('--comment finds no merge request in the environment', {
      fix: 'run it in a merge request pipeline',
    });
  }
  if (!token) {
    throw new Refusal('--comment needs a token', { fix: 'set GITLAB_TOKEN to a project token with the api scope' });
  }
  const path = `/projects/${project}/merge_requests/${number}/notes`;
  return {
    forge: 'GitLab',
    api,
    headers: { 'private-token': token.trim() },
    path,
    update: (id) => ['PUT', `${path}/${id}`],
  };
}

async function findOwn(thread: Thread, marker: string): Promise<Comment | undefined> {
  const marked: Comment[] = [];
  for (let page = 1, hasMore = true; hasMore; page++) {
    const { body, headers } = await request(thread, 'GET', `${thread.path}?per_page=${PAGE_SIZE}&page=${page}`);
    if (!Array.isArray(body)) throw new Refusal(`${thread.api} did not answer with a list of comments`);
    marked.push(...(body as Comment[]).filter((comment) => comment.body?.startsWith(marker)));
    hasMore = body.length === PAGE_SIZE || /rel="next"/.test(headers.get('link') ?? '');
  }
  if (marked.length === 0) return undefined;
  // Whoever pasted the marker could edit a report put in their comment. An app's token has no user to ask about.
  const me = await request(thread, 'GET', '/user').then(
    ({ body }) => (body as Author | undefined)?.id,
    () => undefined,
  );
  return marked.find(({ user, author = user }) => (me === undefined ? author?.type !== 'User' : author?.id === me));
}

async function request(
  thread: Thread,
  method: string,
  path: string,
  payload?: object,
): Promise<{ body: unknown; headers: Headers }> {
  const { forge, api } = thread;
  const response = await fetch(api.replace(/\/$/, '') + path, {
    method,
    headers: { ...thread.headers, 'content-type': 'application/json', 'user-agent': 'ackord' },
    body: payload && JSON.stringify(payload),
    // A redirect could carry the token to another host.
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new Refusal(
      `cannot reach ${forge} at ${api}: ${error.cause instanceof Error ? error.cause.message : error.name}`,
    );
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok) return { body, headers: response.headers };
  const message = `${forge} answered ${response.status} to ${method} ${path}: ${JSON.stringify(lookUp(body, ['message']) ?? '')}`;
  if (response.status !== 403) throw new Refusal(message);
  throw new Forbidden(message, {
    fix: `give the token ${forge === 'GitHub' ? 'pull-requests: write' : 'the api scope'}`,
  });
}
