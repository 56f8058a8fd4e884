"""Collects a job that a dead gateway left open, so that its slot comes free though nobody resumes its run."""

from parsefleet.errors import ParsefleetError
from parsefleet.v1.records_pb2 import FAILURE_KIND_TRANSIENT, Failure
from parsefleet_gateway.adapter import PartBill, RequestFault
from parsefleet_gateway.vendors.attempt import VendorAttempt
from parsefleet_gateway.vendors.claims import has_open_job


class AbandonedAttempt(VendorAttempt):
    """An attempt for which no driver has asked. It buys nothing, and stores only a success.

    A failure is left for the run's own resume to find. This gateway may have another key, to which the job is unknown.
    """

    async def collect(self) -> None:
        """Polls the job until it ends, unless another gateway gets there first."""
        self._batch.unsettled = True
        found = await self._hold.wait_until_free(lambda: False)
        if not (found and has_open_job(found) and await self._hold.take(found)):
            return
        async with self._hold.renewing():
            try:
                failure = await self._outcome(taken_over=True)
                if failure is None:
                    await self._end(None)
                else:
                    self._leave_slot_after(failure)
            except ParsefleetError:
                self._slot.let_expire(job_is_known=True)
            finally:
                self._slot.abandon()
                if not self._hold.claim.HasField("record"):
                    await self._hold.let_go()

    def _leave_slot_after(self, failure: Failure) -> None:
        is_unknown = self._record.job_open or failure.reason == "job_gone"
        if is_unknown and failure.reason != "interrupted":
            self._slot.let_expire(job_is_known=True)
        else:
            self._slot.release()

    async def _before_buying(self, parts: list[PartBill]) -> None:
        raise RequestFault(FAILURE_KIND_TRANSIENT, "interrupted", "Only the job's own run may buy its next step.")
