apiVersion: ackord/v1alpha1
kind: WebACLTest
metadata:
  name: storefront
spec:
  webACL: storefront
  expect:
    - name: admin is closed to strangers, however it is spelt
      request: { path: /shop/../%41dmin/users, clientIP: 192.0.2.9 }
      action: block
      rule: admin-from-office-only

    - name: the office reaches admin
      request: { path: /admin/users, clientIP: 198.51.100.20, country: SE }
      assume: { common-attacks: no-match }
      action: allow

    - name: the shop is open abroad
      request: { method: POST, path: /cart, query: id=7, country: US, headers: { User-Agent: curl }, body: '{}' }
      assume: { common-attacks: no-match, rate-limit-abroad: no-match }
      action: allow
