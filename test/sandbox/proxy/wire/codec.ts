import { AwsError } from '../errors.ts';
import { bytesOf, element, escapeXml, parseXml, readQuery, readXml, writeQuery, writeXml } from './query.ts';
import { mapShape, services, shapesOf, type Shape } from './shapes.ts';

export interface Message {
  status?: number;
  headers: Record<string, any>;
  body: string;
}

const jsonType = { 'content-type': 'application/x-amz-json-1.1' };
const xmlType = { 'content-type': 'text/xml;charset=UTF-8' };

const readJson = (shape: Shape, body: string) =>
  mapShape(shape, JSON.parse(body || '{}') ?? {}, (value, { type }) => {
    if (type === 'blob') return bytesOf(value);
    return type === 'timestamp' ? new Date(value * 1000) : value;
  });

const writeJson = (shape: Shape, data: any) =>
  JSON.stringify(
    mapShape(shape, data, (value, { type }) => {
      if (type === 'blob') return Buffer.from(value).toString('base64');
      return type === 'timestamp' ? value.getTime() / 1000 : value;
    }),
  );

/** Who calls what. The input of a service without shapes here is its flat parameters. */
export function decodeRequest({ headers, body }: Message) {
  const [accessKey, , region = 'us-east-1', service = 'sts'] =
    /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1].split('/') ?? [];
  const target = headers['x-amz-target'];
  const parameters = new URLSearchParams(target ? '' : body);
  const operation = target?.split('.').pop() ?? parameters.get('Action') ?? '';
  const shape = shapesOf(service, operation)?.input;
  const caller = { accessKey, region, service, operation };
  if (!shape) return { ...caller, input: Object.fromEntries(parameters) };
  return {
    ...caller,
    input: target ? readJson(shape, body) : readQuery(shape, parameters, services[service].protocol),
  };
}

export function encodeRequest({ service, operation, input, region, accessKey = 'sandbox' }): Message {
  const { protocol, version, target } = services[service];
  const shape = shapesOf(service, operation).input;
  const authorization = `AWS4-HMAC-SHA256 Credential=${accessKey}/20260101/${region}/${service}/aws4_request, SignedHeaders=host, Signature=0`;
  if (protocol === 'json') {
    const headers = { ...jsonType, authorization, 'x-amz-target': `${target}.${operation}` };
    return { headers, body: writeJson(shape, input) };
  }
  const body = new URLSearchParams([
    ['Action', operation],
    ['Version', version],
    ...writeQuery(shape, input, protocol),
  ]);
  return { headers: { authorization, 'content-type': 'application/x-www-form-urlencoded' }, body: body.toString() };
}

export function encodeOutput({ service, operation, requestId }, output: any): Message {
  const { protocol } = services[service];
  const shape = shapesOf(service, operation).output;
  if (protocol === 'json') return { status: 200, headers: jsonType, body: writeJson(shape, output) };
  const xml = writeXml(shape, output);
  const content = protocol === 'ec2' ? element('requestId', requestId) + xml : element(`${operation}Result`, xml);
  return { status: 200, headers: xmlType, body: element(`${operation}Response`, content) };
}

export function decodeOutput({ service, operation }, { body }: Message) {
  const { protocol } = services[service];
  const shape = shapesOf(service, operation).output;
  if (protocol === 'json') return readJson(shape, body);
  const root = parseXml(body);
  return readXml(shape, protocol === 'ec2' ? root : (root[`${operation}Result`] ?? {}));
}

export function encodeError({ service, requestId }, error: AwsError): Message {
  const status = error.$metadata.httpStatusCode;
  if (services[service]?.protocol === 'json') {
    return { status, headers: jsonType, body: JSON.stringify({ __type: error.name, message: error.message }) };
  }
  const detail = element('Error', element('Code', error.name) + element('Message', escapeXml(error.message)));
  const body =
    service === 'ec2'
      ? element('Response', element('Errors', detail) + element('RequestID', requestId))
      : element('ErrorResponse', detail + element('RequestId', requestId));
  return { status, headers: xmlType, body };
}

export function decodeError({ operation }, { status, body }: Message) {
  if (body.startsWith('{')) {
    const { __type = 'InternalFailure', message, Message } = JSON.parse(body);
    return new AwsError(__type.split('#').pop(), message ?? Message, status);
  }
  if (!body.includes('<Code>')) return new AwsError('InternalError', `moto failed on ${operation}`, status);
  const root = parseXml(body);
  const { Code, Message } = root.Errors?.Error ?? root.Error ?? root;
  return new AwsError(Code, Message, status);
}
