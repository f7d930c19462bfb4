import { parseCidr } from '../cidr.ts';
import { asSet, isFields, show, valueAt, type Fields } from '../values.ts';

const PREFIX = 'alb.ingress.kubernetes.io/';
const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const CONTROLLER = 'ingress.k8s.aws/alb';
/** What Go's ParseBool takes for true. */
const GO_TRUE = /^(1|t|T|true|True|TRUE)$/;

export interface Listener {
  protocol: string;
  port: number;
}

/** What one Ingress asks of the AWS Load Balancer Controller. */
export interface AlbIngress {
  namespace: string;
  name: string;
  /** Ingresses with the same one share a load balancer. */
  groupName?: string;
  listeners: Listener[];
  cidrs: string[];
  prefixLists: string[];
  dualStack: boolean;
  internetFacing: boolean;
  /** Ids or `Name` tags. With none, the controller finds subnets by their tags. */
  subnets: string[];
  /** Its own security groups, by id or `Name` tag. With any, the controller manages none. */
  groups: string[];
  /** What the controller would refuse. */
  problems: string[];
}

/** Whether an object is one of those that `albIngressesIn` reads. */
export function shapesLoadBalancers(object: Fields): boolean {
  return ['Ingress', 'IngressClass'].some((kind) => isA(object, 'networking.k8s.io', kind)) || isParameters(object);
}

/** The ALB Ingresses among some objects, read with the IngressClasses and IngressClassParams among them. */
export function albIngressesIn(objects: readonly Fields[]): AlbIngress[] {
  const classes = objects.filter((object) => isA(object, 'networking.k8s.io', 'IngressClass'));
  const isDefault = (object: Fields): boolean =>
    annotationsOf(object)['ingressclass.kubernetes.io/is-default-class'] === 'true';
  return objects
    .filter((object) => isA(object, 'networking.k8s.io', 'Ingress'))
    .flatMap((ingress) => {
      const annotations = annotationsOf(ingress);
      const annotated = textAt(annotations[CLASS_ANNOTATION]);
      const className = annotated ?? textAt(ingress, 'spec.ingressClassName');
      const ownClass = classes.find((other) => (className ? nameOf(other) === className : isDefault(other)));
      // Classes are usually installed with the controller, out of sight; then the Ingress itself must tell.
      const isAlb = ownClass
        ? textAt(ownClass, 'spec.controller') === CONTROLLER
        : className === 'alb' || Object.keys(annotations).some((key) => key.startsWith(PREFIX));
      // The annotation beats the field, and the controller then loads no class, so no parameters narrow the Ingress.
      if (annotated) return isAlb || annotated === 'alb' ? [readIngress(ingress, undefined)] : [];
      const wanted = textAt(ownClass, 'spec.parameters.name');
      const parameters = objects.find((other) => wanted && isParameters(other) && nameOf(other) === wanted);
      return isAlb ? [readIngress(ingress, parameters?.spec)] : [];
    });
}

function readIngress(ingress: Fields, parameters: unknown): AlbIngress {
  const problems: string[] = [];
  const setting = (name: string): string | undefined => textAt(annotationsOf(ingress)[PREFIX + name]);
  const list = (name: string, ...spellings: string[]): string[] => {
    const given = spellings
      .map((spelling) => valueAt(parameters, spelling))
      .find((value): value is unknown[] => Array.isArray(value) && value.length > 0);
    const items = given?.map(String) ?? setting(name)?.split(',') ?? [];
    return asSet(items.map((item) => item.trim()).filter(Boolean));
  };
  const cidrs = list('inbound-cidrs', 'inboundCIDRs').flatMap((text) => {
    const cidr = parseCidr(text);
    if (!cidr) problems.push(`inbound-cidrs has ${show(text)}, which is not a CIDR`);
    return cidr?.text ?? [];
  });
  const hasCertificate =
    list('certificate-arn', 'certificateArn').length > 0 || GO_TRUE.test(setting('create-acm-cert') ?? '');
  const usual = hasCertificate ? { protocol: 'HTTPS', port: 443 } : { protocol: 'HTTP', port: 80 };
  const ports = setting('listen-ports');
  const listeners = ports === undefined ? [usual] : parseListeners(ports);
  if (!listeners) problems.push(`listen-ports is ${show(ports)}, not JSON such as [{"HTTP": 80}, {"HTTPS": 443}]`);
  return {
    namespace: textAt(ingress, 'metadata.namespace') ?? '',
    name: nameOf(ingress),
    groupName: textAt(parameters, 'group.name') ?? setting('group.name'),
    listeners: listeners ?? [],
    cidrs: asSet(cidrs),
    prefixLists: list('security-group-prefix-lists', 'prefixListsIDs', 'PrefixListsIDs'),
    dualStack: (textAt(parameters, 'ipAddressType') ?? setting('ip-address-type') ?? '').startsWith('dualstack'),
    internetFacing: (textAt(parameters, 'scheme') ?? setting('scheme')) === 'internet-facing',
    subnets: list('subnets', 'subnets.ids'),
    groups: list('security-groups'),
    problems,
  };
}

function parseListeners(text: string): Listener[] | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!Array.isArray(parsed) || parsed.length === 0 || !parsed.every(isFields)) return undefined;
  const pairs = parsed.flatMap((item) => Object.entries(item));
  const isValid = ([protocol, port]: [string, unknown]): boolean =>
    /^HTTPS?$/.test(protocol) && Number.isInteger(port) && Number(port) >= 1 && Number(port) <= 65_535;
  return pairs.every(isValid) ? pairs.map(([protocol, port]) => ({ protocol, port: Number(port) })) : undefined;
}

function isA(object: Fields, group: string, kind: string): boolean {
  return object.kind === kind && String(object.apiVersion).startsWith(`${group}/`);
}

function isParameters(object: Fields): boolean {
  return isA(object, 'elbv2.k8s.aws', 'IngressClassParams');
}

function annotationsOf(object: Fields): Fields {
  const annotations = valueAt(object, 'metadata.annotations');
  return isFields(annotations) ? annotations : {};
}

function nameOf(object: Fields): string {
  return textAt(object, 'metadata.name') ?? '';
}

function textAt(root: unknown, path?: string): string | undefined {
  const value = path === undefined ? root : valueAt(root, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
