# Virtual networks from a distribution, on the same graph.
kind: networks
seed: 1
substrate:
  topology: campus.gml
  cpu: [100, 200]
requests:
  count: 200
  arrival_rate: 0.5
  lifetime: 20
  nodes: [2, 4]
  cpu: [5, 30]
  bw: [50, 400]
