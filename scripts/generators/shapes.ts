import { shapeFile, type ShapeSource } from './sdk-shapes.ts';

const SOURCES: ShapeSource[] = [
  {
    path: 'core/wafv2/shapes.generated.ts',
    client: '@aws-sdk/client-wafv2',
    roots: ['CreateWebACLRequest', 'CreateRuleGroupRequest', 'LoggingConfiguration'],
  },
  {
    path: 'core/ec2/compute/shapes.generated.ts',
    client: '@aws-sdk/client-ec2',
    roots: ['RequestLaunchTemplateData', 'RunInstancesRequest'],
    openEnums: ['_InstanceType', 'AcceleratorName', 'ResourceType', 'VolumeType'],
  },
];

export function shapeFiles(): Record<string, string> {
  return Object.fromEntries(SOURCES.map((source) => [source.path, shapeFile(source)]));
}
