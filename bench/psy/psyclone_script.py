"""PSyclone's best for shallow: the kernels inlined, and forced into the two loops that are safe."""

from typing import Any

from psyclone.domain.common.transformations import KernelModuleInlineTrans
from psyclone.gocean1p0 import GOKern
from psyclone.psyGen import HaloExchange, InvokeSchedule
from psyclone.psyir.nodes import Call, IntrinsicCall, Loop
from psyclone.psyir.transformations import InlineTrans

DIAGNOSTICS = 4


def fuse(loops: list[Any], exchanges: list[Any]) -> None:
    """Its own fusion refuses different point types, though their bounds are equal here."""
    first = loops[0]
    for exchange in exchanges:
        first.parent.addchild(exchange.detach(), first.position)
    for loop in loops[1:]:
        first.loop_body[0].loop_body.addchild(loop.loop_body[0].loop_body[0].detach())
        loop.detach()


def trans(psyir: Any) -> None:
    for schedule in psyir.walk(InvokeSchedule):
        loops = [child for child in schedule.children if isinstance(child, Loop)]
        boundary = loops[DIAGNOSTICS - 1].position
        exchanges = schedule.walk(HaloExchange)
        early = [each for each in exchanges if each.position < boundary]
        late = [each for each in exchanges if each.position > boundary]
        fuse(loops[:DIAGNOSTICS], early)
        fuse(loops[DIAGNOSTICS:], late)
        for kernel in schedule.walk(GOKern):
            KernelModuleInlineTrans().apply(kernel)
    psyir.lower_to_language_level()
    for call in psyir.walk(Call):
        if not isinstance(call, IntrinsicCall) and "_code" in call.routine.name:
            InlineTrans().apply(call, allow_no_args_check_if_only_one_callee=True)
