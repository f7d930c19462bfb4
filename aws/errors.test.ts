import { expect, test } from 'vitest';
import { AwsError } from './errors.ts';

const NO_PERMISSION = 'You do not have permission to access the specified resource.';

test.for([
  ['RunInstances', 'InvalidParameterValue', 'Invalid IAM Instance Profile name', 400, 'not-found', false],
  [
    'RunInstances',
    'InvalidParameterValue',
    "Instance profile 'a' has no associated IAM Roles",
    400,
    'not-found',
    false,
  ],
  ['RunInstances', 'InvalidParameterValue', 'Invalid value for the type', 400, 'invalid', false],
  ['CreateFlowLogs', 'InvalidParameter', 'Unable to assume given IAM role.', 400, 'not-found', false],
  ['ReleaseAddress', 'AuthFailure', NO_PERMISSION, 400, 'in-use', false],
  [
    'ReleaseAddress',
    'AuthFailure',
    'AWS was not able to validate the provided access credentials',
    401,
    'denied',
    false,
  ],
  ['RunInstances', 'AuthFailure', NO_PERMISSION, 400, 'denied', false],
  ['RunInstances', 'InvalidAMIID.Unavailable', 'The image is no longer available', 400, 'invalid', false],
  ['CreateVpc', 'RequestExpired', 'Request has expired.', 400, 'unavailable', false],
  ['CreateVpc', 'Unavailable', 'The server is overloaded', 503, 'unavailable', true],
  ['CreateWebACL', 'ServiceUnavailableException', 'Try again', 503, 'unavailable', true],
  ['CreateVpcEndpoint', 'DuplicateSubnetsInSameZone', 'Found another subnet', 400, 'invalid', false],
  ['CreateSecurityGroup', 'InvalidGroup.Duplicate', 'It exists', 400, 'duplicate', false],
  ['CreateWebACL', 'WAFSubscriptionNotFoundException', 'Not subscribed', 400, 'invalid', false],
  ['RunInstances', 'OptInRequired', 'You need to accept terms and subscribe', 401, 'invalid', false],
  ['RunInstances', 'MaxSpotInstanceCountExceeded', 'Max spot instance count exceeded', 400, 'quota', false],
  ['RunInstances', 'RequestResourceCountExceeded', 'Too many at once', 400, 'throttled', false],
  ['StartInstances', 'InsufficientInstanceCapacity', 'Insufficient capacity.', 500, 'no-capacity', false],
  ['DeleteVpcEndpoints', 'InvalidParameter', 'PrivateDnsOnlyForInboundResolverEndpoint is true', 400, 'in-use', false],
] as const)('%s refused with %s: %s', ([operation, code, message, httpStatus, failure, outcomeUnknown]) => {
  expect(new AwsError({ operation, code, message, httpStatus })).toMatchObject({ failure, outcomeUnknown });
});
