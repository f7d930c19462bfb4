import { createCloud, defaultAccount, type CloudOptions } from '../cloud.ts';
import type { Place, Upstream } from '../model.ts';
import { asUuid, randomHex, seededRandom } from '../random.ts';
import { mapShape, shapesOf, type Shape } from '../wire/shapes.ts';
import { networksInMemory } from './networks.ts';

/** The input as it would arrive: EC2's protocol cannot carry an empty list, and the SDK fills in client tokens. */
function asSent(service: string, shape: Shape, input: any, newToken: () => string) {
  const sent = mapShape(shape, input, (value, { type }) => {
    if (type === 'blob') return new Uint8Array(Buffer.from(value));
    return service === 'ec2' && type === 'list' && value.length === 0 ? undefined : value;
  });
  for (const { name, idempotencyToken } of shape.members) if (idempotencyToken) sent[name] ??= newToken();
  return sent;
}

/**
 * The proxy's AWS without HTTP or moto: VPCs, subnets, groups, prefix lists, route tables, network ACLs, internet and
 * NAT gateways, DHCP options, endpoints and WAF. It waits on nothing but the given clock, and equal seeds and calls give
 * equal answers. With moto as its `upstream` it holds every kind.
 */
export function createMemoryAws(options: CloudOptions = {}, upstream?: Upstream) {
  const random = seededRandom(~(options.seed ?? 1));
  const { controls, answer } = createCloud(upstream ?? networksInMemory(random), options);

  const sender =
    (direct: boolean) =>
    async (service: string, operation: string, given: any = {}, place: Partial<Place> = {}) => {
      const shapes = shapesOf(service, operation);
      const input = asSent(service, shapes.input, given, () => asUuid(randomHex(random, 32)));
      const { account = defaultAccount, region = 'us-east-1' } = place;
      const { call, output, error } = await answer({ service, operation, input, account, region }, direct);
      if (error) throw error;
      return { ...mapShape(shapes.output, output), $metadata: { httpStatusCode: 200, requestId: call.requestId } };
    };

  return {
    ...controls,
    /** For the program under test. Resolves and rejects as an SDK client's `send` does. */
    send: sender(false),
    /** For the test itself: never recorded, faulted, throttled or stale. */
    sendDirect: sender(true),
  };
}

/** A client with the SDK's method names, such as `describeVpcs`, over a `send` or a `sendDirect`. */
export function clientOver(send: (service: string, operation: string, input: object) => unknown, service: string): any {
  const methodNamed = (name: string) => (input: object) => send(service, name[0].toUpperCase() + name.slice(1), input);
  return new Proxy({}, { get: (_, name: string) => methodNamed(name) });
}
