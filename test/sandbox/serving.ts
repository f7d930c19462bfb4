import type { Controller } from './cli.ts';

/** Asks the controller's probe or metrics server. */
export async function ask(controller: Controller, path: '/healthz' | '/readyz' | '/metrics') {
  const { metrics, probes } = await controller.logged(/^listening$/);
  const response = await fetch(`http://${path === '/metrics' ? metrics : probes}${path}`);
  return { status: response.status, body: await response.text() };
}

/** The controller's samples, by name and labels as Prometheus writes them. */
export async function metricsOf(controller: Controller): Promise<Record<string, number>> {
  const lines = (await ask(controller, '/metrics')).body.split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.split(' ').at(-1))]),
  );
}
