// Makes the manifests of many services from one template.
local service(i) = {
  name: 'service-%d' % i,
  labels: { app: $.name, tier: if i % 3 == 0 then 'web' else 'batch' },
  ports: [{ name: 'port-' + p, number: 8000 + p } for p in std.range(1, 4)],
  hosts: std.join(',', [$.name + '.' + zone for zone in ['a', 'b', 'c']]),
};
[service(i) + { labels+: { canary: i % 10 == 0 } } for i in std.range(1, 2000)]
