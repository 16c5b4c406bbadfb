# One chain through a firewall on h1 and a monitor on h3.
name: own-vnf
kind: chains
substrate: fattree:4:4
requests:
  - id: guarded
    rate: 200
    packet_bits: 8000
    deadline: 0.05
    vnfs:
      - {name: firewall, cpu_pps: 125000, link_pps: 125000, servers: [h1]}
      - {name: monitor, cpu_pps: 125000, link_pps: 125000, servers: [h3]}
