export type Failure =
  | 'throttled'
  | 'unavailable'
  | 'denied'
  | 'quota'
  | 'not-found'
  | 'duplicate'
  | 'in-use'
  | 'concurrent'
  | 'not-ready'
  | 'no-capacity'
  | 'invalid';

/** A refusal whose code alone misleads. It applies when all of its patterns match. */
interface SpecialCase {
  operation?: RegExp;
  code?: RegExp;
  /** Only where AWS gives one code to causes that need different handling. */
  message?: RegExp;
  failure: Failure;
  remedy?: string;
}

/** The code of an answer that did not come from the AWS API, such as a proxy's error page. */
export const NOT_FROM_AWS = 'UnexpectedResponse';

const SPECIAL_CASES: SpecialCase[] = [
  {
    code: /^InvalidParameter/,
    message: /Invalid IAM Instance Profile|has no associated IAM Roles|Unable to assume given IAM role/i,
    failure: 'not-found',
    remedy: 'A new profile or role takes IAM a moment to spread. If this lasts, check its name and its trust policy.',
  },
  {
    operation: /^ReleaseAddress$/,
    code: /^AuthFailure$/,
    message: /permission to access the specified resource/,
    failure: 'in-use',
    remedy: 'AWS says this while a NAT gateway or a load balancer holds the address, and for a moment after.',
  },
  {
    code: /^WAFSubscriptionNotFoundException$/,
    failure: 'invalid',
    remedy: "Subscribe to the managed rule group in AWS Marketplace, or check the vendor's and the group's name.",
  },
  {
    operation: /^RunInstances$/,
    code: /^OptInRequired$/,
    failure: 'invalid',
    remedy: 'Subscribe to the image in AWS Marketplace.',
  },
  {
    code: /^DuplicateSubnetsInSameZone$/,
    failure: 'invalid',
    remedy: 'List one subnet for each zone. To swap two of one zone, remove the old one first.',
  },
  {
    operation: /^(Create|Modify)VpcEndpoint$/,
    message: /PrivateDnsOnlyForInboundResolverEndpoint.*must have a Gateway endpoint/i,
    failure: 'not-found',
    remedy: 'Add a Gateway endpoint, or set spec.dnsOptions.privateDNSOnlyForInboundResolverEndpoint to false.',
  },
  {
    operation: /^DeleteVpcEndpoints$/,
    message: /PrivateDnsOnlyForInboundResolverEndpoint/,
    failure: 'in-use',
    remedy:
      'Delete the interface endpoint, or set its spec.dnsOptions.privateDNSOnlyForInboundResolverEndpoint to false.',
  },
  {
    code: /^InvalidParameter/,
    message: /is not a valid tag key\. Tag keys must match/,
    failure: 'invalid',
    remedy:
      'An instance that shows its tags in its metadata takes no slash or space in a tag key. Rename or remove that tag.',
  },
  {
    operation: /^CancelCapacityReservation$/,
    code: /^Incorrect\w*State$|^InvalidState/,
    failure: 'invalid',
  },
  {
    operation: /^ModifyVpcEndpointServiceConfiguration$/,
    code: /^ExistingVpcEndpointConnections$/,
    failure: 'invalid',
  },
  {
    operation: /^Describe(InstanceAttribute|LaunchTemplateVersions)$/,
    code: /^UnauthorizedOperation$/,
    failure: 'denied',
    remedy: "Grant that action. It can read user data, so a preview's role has it only with preview-user-data.json.",
  },
  {
    code: /^RequestExpired$/,
    failure: 'unavailable',
    remedy: "It will be tried again. If this lasts, check the node's clock and the controller's credentials.",
  },
  {
    code: new RegExp(`^${NOT_FROM_AWS}$`),
    failure: 'unavailable',
    remedy: 'It will be tried again. If this lasts, check the endpoint and any proxy on the way to AWS.',
  },
];

/** The first match wins. */
const FAILURES: [RegExp, Failure][] = [
  [/^RequestLimitExceeded$|Throttl|^TooManyRequests|RateLimitExceeded|^SlowDown$|^RequestResourceCount/, 'throttled'],
  [/Unauthorized|AccessDenied|^AuthFailure|^OptInRequired|^Blocked$|^CredentialsProviderError$/, 'denied'],
  [/^(Invalid|Unrecognized)Client|^ExpiredToken|^SignatureDoesNotMatch|^Invalid(IdentityToken|Signature)/, 'denied'],
  [/Limits?Exceeded|MaxEntriesExceeded|QuotaExceeded|^MaxSpotInstanceCountExceeded$/, 'quota'],
  [/NotFound|NonexistentItem|^NoSuch/, 'not-found'],
  [/Duplicate|\.Conflict$|AlreadyExists|AlreadyAssociated/, 'duplicate'],
  [/DependencyViolation|InUse|AssociatedItem|^ExistingVpcEndpointConnections$/, 'in-use'],
  [/OptimisticLock|VersionMismatch|^Concurrent|^IdempotentParameterMismatch$|^StaleRead$/, 'concurrent'],
  [/^Incorrect\w*State$|^InvalidState|UnavailableEntity|ServiceLinkedRoleError|^WAFTagOperationExc/, 'not-ready'],
  [/^Insufficient\w*Capacity/, 'no-capacity'],
  [/Internal(Error|Failure)|^(Service)?Unavailable$|^RequestTimeout/, 'unavailable'],
];

function failureByStatus(httpStatus = 500): Failure {
  if (httpStatus === 429) return 'throttled';
  if (httpStatus === 401 || httpStatus === 403) return 'denied';
  return httpStatus >= 400 && httpStatus < 500 && httpStatus !== 408 ? 'invalid' : 'unavailable';
}

export function classify(
  error: { operation: string; code: string; message: string },
  httpStatus: number | undefined,
): { failure: Failure; remedy?: string } {
  const parts = ['operation', 'code', 'message'] as const;
  const special = SPECIAL_CASES.find((one) => parts.every((part) => one[part]?.test(error[part]) ?? true));
  if (special) return { failure: special.failure, remedy: special.remedy };
  return { failure: FAILURES.find(([pattern]) => pattern.test(error.code))?.[1] ?? failureByStatus(httpStatus) };
}
