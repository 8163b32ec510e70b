// The page that pairs and revokes browsers. A host may add its own settings below.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import type { Device, Invited, PairedDevices } from "../common/protocol.generated";
import { useHost, usePolling } from "./host";
import { Page } from "./page";
import { Callout, Confirm, CopyButton } from "./parts";

/** Helve does not tell when an invitation has been used. */
const REFRESH_MS = 2000;
const QUIET_ZONE = 4;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** Each new number of `invitations` asks for one. */
export function Settings({ invitations }: { invitations: number }): VNode {
  const host = useHost();
  const heading = useRef<HTMLHeadingElement>(null);
  const [paired, setPaired] = useState<PairedDevices>();
  const [invited, setInvited] = useState<Invited & { known: string[] }>();
  const invite = async (): Promise<void> => {
    const known = (await host.call("listDevices")).devices.map(({ id }) => id);
    setInvited({ ...(await host.call("invite")), known });
    setPaired(await host.call("listDevices"));
  };
  useEffect(() => void (invitations > 0 && invite().catch(host.report)), [invitations]);
  usePolling(() => host.call("listDevices").then(setPaired), REFRESH_MS);

  const revoke = (id: string): void => {
    heading.current?.focus();
    host.call("revokeDevice", id).then(setPaired, host.report);
  };
  const isOpen = invited && paired?.url && paired.devices.every(({ id }) => invited.known.includes(id));
  const More = host.parts.Settings;
  return (
    <Page name="settings" title={More ? "Settings" : "This chat in a browser"} heading={heading}>
      <section aria-label="Devices">
        <h2>Devices</h2>
        <p class="quiet">A paired browser can do all that you can do here, and so can run commands.</p>
        {isOpen && <InvitationCard invited={invited} />}
        <ul aria-label="Paired devices">
          {paired?.devices.map((device) => (
            <DeviceRow
              key={device.id}
              device={device}
              isOwn={device.id === paired.own}
              onRevoke={() => revoke(device.id)}
            />
          ))}
        </ul>
        <div class="actions">
          <button class="secondary" onClick={() => void invite().catch(host.report)}>
            Pair a device
          </button>
          {paired?.url && !More && (
            <>
              <button class="secondary" onClick={() => void host.call("stopServing").then(setPaired, host.report)}>
                Stop serving
              </button>
              <a href={paired.url}>{paired.url}</a>
            </>
          )}
        </div>
      </section>
      {More && <More />}
    </Page>
  );
}

function InvitationCard({ invited: { invitation, warning } }: { invited: Invited }): VNode {
  const { link, url, code, minutes, modules } = invitation;
  const size = modules.length + 2 * QUIET_ZONE;
  const squares = modules.flatMap((row, y) =>
    Array.from(row, (module, x) => (module === "1" ? `M${x + QUIET_ZONE} ${y + QUIET_ZONE}h1v1h-1z` : "")),
  );
  return (
    <div class="invitation" role="group" aria-label="Invitation">
      <svg role="img" aria-label="The link as a QR code" viewBox={`0 0 ${size} ${size}`} shape-rendering="crispEdges">
        <rect width={size} height={size} fill="white" />
        <path d={squares.join("")} fill="black" />
      </svg>
      <div class="actions">
        <a href={link} target="_blank" rel="noreferrer">
          Open the link
        </a>
        <CopyButton text={link} label="Copy the link" />
      </div>
      <p>
        Or type <code>{code}</code> at {url}
      </p>
      <p class="quiet">Either pairs one browser, within {minutes} minutes.</p>
      {warning && <Callout tone="warning">{warning}</Callout>}
    </div>
  );
}

function DeviceRow({ device, isOwn, onRevoke }: { device: Device; isOwn: boolean; onRevoke: () => void }): VNode {
  const [isConfirming, setConfirming] = useState(false);
  return (
    <li>
      <div class="entry">
        <div>
          <div class="sentence">
            {device.name} {isOwn && <span class="badge">This one</span>}
          </div>
          <div class="quiet">Paired on {DATE.format(new Date(device.paired))}</div>
        </div>
        <button class="secondary" aria-label={`Revoke ${device.name}`} onClick={() => setConfirming(true)}>
          Revoke
        </button>
      </div>
      {isConfirming && (
        <Confirm
          question="Shut this device out?"
          action="Revoke"
          onConfirm={onRevoke}
          onClose={() => setConfirming(false)}
        />
      )}
    </li>
  );
}
