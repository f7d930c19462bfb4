import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { repositoryOf } from '../test/sandbox/rendering.ts';
import { Forbidden, postComment } from './comment.ts';

const BOT = { id: 1, type: 'Bot' };
const PERSON = { id: 2, type: 'User' };

const FORGES = {
  GitHub: {
    list: '/repos/acme/infra/issues/7/comments',
    update: /^PATCH \/repos\/acme\/infra\/issues\/comments\/(\d+)$/,
    authorized: ({ authorization }) => authorization === 'Bearer secret',
    authorField: 'user',
    // The token of a workflow is an app's, which has no user.
    me: undefined,
    environment: (url) => ({
      GITHUB_API_URL: url,
      GITHUB_REPOSITORY: 'acme/infra',
      GITHUB_REF: 'refs/pull/7/merge',
      GITHUB_TOKEN: 'secret',
    }),
  },
  GitLab: {
    list: '/projects/12/merge_requests/7/notes',
    update: /^PUT \/projects\/12\/merge_requests\/7\/notes\/(\d+)$/,
    authorized: (headers) => headers['private-token'] === 'secret',
    authorField: 'author',
    me: BOT,
    environment: (url) => ({
      CI_API_V4_URL: url,
      CI_PROJECT_ID: '12',
      CI_MERGE_REQUEST_IID: '7',
      GITLAB_TOKEN: 'secret',
    }),
  },
};

async function startForge(forge, { mayWrite = true } = {}) {
  const comments = [];
  const add = (body, author) => comments.push({ id: comments.length, body, [forge.authorField]: author });
  const answer = async (request) => {
    const { pathname, searchParams } = new URL(request.url, 'http://forge');
    const call = `${request.method} ${pathname}`;
    const [size, page] = ['per_page', 'page'].map((name) => Number(searchParams.get(name)));
    if (!forge.authorized(request.headers)) return [401, { message: 'Bad credentials' }];
    if (call === 'GET /user') return forge.me ? [200, forge.me] : [403, {}];
    if (call === `GET ${forge.list}`) return [200, comments.slice((page - 1) * size, page * size)];
    if (!mayWrite) return [403, { message: 'Resource not accessible' }];
    const { body } = await json(request);
    if (call === `POST ${forge.list}`) return [201, { id: add(body, BOT) }];
    const comment = comments[forge.update.exec(call)?.[1]];
    return comment ? [200, Object.assign(comment, { body })] : [404, {}];
  };
  const server = createServer((request, response) => {
    void answer(request).then(([status, body]) => response.writeHead(status).end(JSON.stringify(body)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const texts = () => comments.map(({ body }) => body.replace(/^<!--.*-->\n/, ''));
  return { comments, add, texts, environment: forge.environment(`http://127.0.0.1:${server.address().port}`) };
}

describe.each(Object.entries(FORGES))('on %s', (_, forge) => {
  test('each preview keeps one comment up to date, however long the discussion', async () => {
    const { add, texts, environment } = await startForge(forge);
    for (let index = 0; index < 130; index++) add('Looks good', PERSON);
    await postComment('first', 'network', environment);
    await postComment('other', 'firewall', environment);
    await postComment('second', 'network', environment);
    expect(texts().slice(129)).toEqual(['Looks good', 'second', 'other']);
  });

  test("someone else's comment is not taken over for bearing the marker", async () => {
    const { comments, texts, environment } = await startForge(forge);
    await postComment('pasted', 'network', environment);
    comments[0][forge.authorField] = PERSON;
    await postComment('real', 'network', environment);
    expect(texts()).toEqual(['pasted', 'real']);
  });

  test('a token that may not write is told from one that is wrong or missing', async () => {
    const { environment } = await startForge(forge, { mayWrite: false });
    const withToken = (token) => postComment('text', '', { ...environment, GITHUB_TOKEN: token, GITLAB_TOKEN: token });
    await expect(withToken('secret')).rejects.toBeInstanceOf(Forbidden);
    await expect(withToken('wrong')).rejects.toThrow('answered 401');
    await expect(withToken('')).rejects.toThrow('needs a token');
  });
});

test("the pull request is taken from GitHub's event, and its absence is said", async () => {
  const { texts, environment } = await startForge(FORGES.GitHub);
  const onBranch = { ...environment, GITHUB_REF: 'refs/heads/main' };
  await expect(postComment('text', '', onBranch)).rejects.toThrow('finds no pull request');
  const { path } = repositoryOf({ 'event.json': '{"pull_request": {"number": 7}}' });
  await postComment('text', '', { ...onBranch, GITHUB_EVENT_PATH: `${path}/event.json` });
  expect(texts()).toEqual(['text']);
});
