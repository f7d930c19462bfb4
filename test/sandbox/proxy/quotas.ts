import type { Module } from './model.ts';

const vpcQuotas = {
  'L-0EA8095F': ['rulesPerGroup', 'Inbound or outbound rules per security group'],
  'L-E79EC296': ['groupsPerRegion', 'VPC security groups per Region'],
};

export const quotas: Module = {
  service: 'servicequotas',
  operations: {
    GetServiceQuota(input, { settings }, next) {
      const [setting, QuotaName] = vpcQuotas[input.QuotaCode] ?? [];
      if (input.ServiceCode !== 'vpc' || !setting) return next(input);
      return { Quota: { ...input, QuotaName, Value: settings[setting], Unit: 'None', Adjustable: true } };
    },
  },
};
