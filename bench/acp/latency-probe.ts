// Prints, in microseconds, how long after it was sent each chunk of the `lone` workload reached Pi.

export default function (pi) {
  pi.on("message_update", ({ assistantMessageEvent: { delta } }) => {
    const now = process.hrtime.bigint();
    for (const sentAt of delta?.trim().split(" ") ?? []) {
      console.error(String((now - BigInt(sentAt)) / 1000n));
    }
  });
}
