"""The one place that knows whether the app runs under os-ken or under the original Ryu."""

import sys

if "ryu" in sys.modules:  # ryu-manager has loaded the app.
    from ryu.base.app_manager import RyuApp
    from ryu.controller import event, handler, ofp_event
    from ryu.lib import hub
    from ryu.ofproto import ofproto_protocol
    from ryu.ofproto import ofproto_v1_3 as ofproto
    from ryu.ofproto import ofproto_v1_3_parser as parser
else:
    from os_ken.base.app_manager import OSKenApp as RyuApp
    from os_ken.controller import event, handler, ofp_event
    from os_ken.lib import hub
    from os_ken.ofproto import ofproto_protocol
    from os_ken.ofproto import ofproto_v1_3 as ofproto
    from os_ken.ofproto import ofproto_v1_3_parser as parser

OPENFLOW_13 = ofproto_protocol.ProtocolDesc(ofproto.OFP_VERSION)

__all__ = ["OPENFLOW_13", "RyuApp", "event", "handler", "hub", "ofp_event", "ofproto", "parser"]
