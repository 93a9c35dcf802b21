// Who is at the other end of a connection. As upstream, a certificate's dates are checked for each request.
import { X509Certificate } from "node:crypto";
import type { Http2ServerRequest } from "node:http2";
import type { TLSSocket } from "node:tls";
import type { ClientCertificate } from "../api/auth/authenticate.ts";
import { CLIENT_AUTH } from "../pki/certificates.ts";
import { certificateBlocksOf } from "../pki/trust.ts";
import type { HttpRequest } from "./http.ts";

type Peer = Pick<HttpRequest, "certificate" | "sourceIp">;

/** A peer, with the period in which its certificate is valid. */
interface DatedPeer extends Peer {
  readonly fromMs: number;
  readonly toMs: number;
}

export class Peers {
  readonly #clientCAs: string;
  /** A peer is read once for each connection, since parsing its certificate costs more than a small request. */
  readonly #byConnection = new WeakMap<object, DatedPeer>();

  /** `clientCAs` are in PEM. */
  constructor(clientCAs: string) {
    this.#clientCAs = clientCAs;
  }

  of(connection: object, incoming: Http2ServerRequest): Peer {
    let peer = this.#byConnection.get(connection);
    if (!peer) {
      peer = this.#read(incoming.socket as TLSSocket);
      this.#byConnection.set(connection, peer);
    }
    const nowMs = Date.now();
    return nowMs < peer.fromMs || nowMs > peer.toMs ? { ...peer, certificate: "invalid" } : peer;
  }

  #read(socket: TLSSocket): DatedPeer {
    const sourceIp = socket.remoteAddress;
    const presented = socket.getPeerCertificate?.();
    if (!presented?.subject) return { certificate: undefined, sourceIp, fromMs: 0, toMs: Number.POSITIVE_INFINITY };
    const { subject, fingerprint256, raw, valid_from: from, valid_to: to } = presented;
    const names: ClientCertificate = {
      commonName: String(subject.CN ?? ""),
      organizations: [subject.O ?? []].flat(),
      fingerprint: fingerprint256.replaceAll(":", "").toLowerCase(),
    };
    // OpenSSL's clock lags by some milliseconds, so it can refuse a certificate that a test has only just made. It
    // reports only the last fault that it met, so the issuer is then checked here.
    const isEarly = String(socket.authorizationError) === "CERT_NOT_YET_VALID";
    const isTrusted = socket.authorized || (isEarly && this.#isIssuedToClient(new X509Certificate(raw)));
    const certificate = isTrusted && names.commonName ? names : "invalid";
    return { certificate, sourceIp, fromMs: Date.parse(from), toMs: Date.parse(to) };
  }

  #isIssuedToClient(certificate: X509Certificate): boolean {
    // Node's `keyUsage` is the extended key usage. A certificate without one is good for any purpose.
    if (certificate.keyUsage && !certificate.keyUsage.includes(CLIENT_AUTH)) return false;
    return certificateBlocksOf(this.#clientCAs)
      .map((block) => new X509Certificate(block))
      .filter(
        ({ ca, validFrom, validTo }) => ca && Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo),
      )
      .some((authority) => certificate.checkIssued(authority) && certificate.verify(authority.publicKey));
  }
}
