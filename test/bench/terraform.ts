import { dirname, join } from 'node:path';
import { isolatedEnvironment } from '../sandbox/cli.ts';
import { runProgram } from '../sandbox/process.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { findProgram, useTools } from '../sandbox/tools.ts';
import { indexes, nameOf, rulesOf } from './groups.ts';
import { succeeded } from './measure.ts';

function groupBlock(index: number, vpcId: string): string {
  const rules = rulesOf(index).map(
    ({ port, cidr }) =>
      `ingress {\nprotocol = "tcp"\nfrom_port = ${port}\nto_port = ${port}\ncidr_blocks = ["${cidr}"]\n}`,
  );
  const name = nameOf(index);
  return `resource "aws_security_group" "${name}" {\nname = "${name}"\nvpc_id = "${vpcId}"\n${rules.join('\n')}\n}\n`;
}

/** Terraform, set up for the same groups in a VPC of their own. */
export async function terraformFor({ ec2, scratch, environment }: Sandbox, count: number) {
  useTools({
    name: 'terraform',
    packages: ['terraform=1.15.5', 'terraform-provider-aws=6.46.0'],
    // A Terraform from elsewhere has no provider beside it, so this name makes sure that ours is installed.
    programs: ['terraform', 'terraform-provider-aws'],
  });
  const { Vpc } = await ec2.createVpc({ CidrBlock: '10.0.0.0/16' });
  const groups = indexes(count).map((index) => groupBlock(index, Vpc!.VpcId!));
  const cwd = dirname(
    scratch.write('terraform/main.tf', ['provider "aws" {\nskip_metadata_api_check = true\n}\n', ...groups].join('')),
  );
  const env = isolatedEnvironment({ ...environment(), HOME: cwd, CHECKPOINT_DISABLE: '1' });
  const terraform = async (...args: string[]) =>
    succeeded(await runProgram('terraform', [...args, '-input=false'], { cwd, env }));
  await terraform('init', `-plugin-dir=${join(findProgram('terraform')!, '../../plugins')}`);
  return terraform;
}
