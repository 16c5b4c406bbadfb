# Chains from a trace, on a graph to which a gateway and four servers are attached.
kind: chains
substrate:
  topology: campus.gml
  gateway: Data centre
  servers: 4
types:
  - name: web
    rate: [200, 800]
    packet_bits: 8000
    deadline: 25e-3
    vnfs:
      - &firewall {name: firewall, cpu_pps: 125000, link_pps: 125000}
      - {name: proxy, cpu_pps: 60000, link_pps: 125000}
  - name: voice
    rate: 50
    packet_bits: 1600
    deadline: 0.01
    percentile: 99
    priority: 3
    vnfs: [*firewall]
requests: trace.csv
