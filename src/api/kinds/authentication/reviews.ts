import { selfSubjectReviews, tokenReviews } from "../../../model/generated/resources.ts";
import type { SelfSubjectReview, TokenReview } from "../../../model/generated/types.ts";
import { badRequest } from "../../../model/meta/errors.ts";
import { formatTime } from "../../../model/values/time.ts";
import { defineKind } from "../../kind.ts";

export const tokenReviewKind = defineKind<TokenReview>({
  resource: tokenReviews,
  async answer(review, { tokens, storage, clock }) {
    const { token, audiences } = review.spec;
    if (!token) throw badRequest("token is required for TokenReview in authentication");
    const check = tokens.check(token, storage, clock.now(), audiences);
    const status = "user" in check ? { authenticated: true, ...check } : { user: {}, ...check };
    return { code: 201, body: { ...review, status } };
  },
});

export const selfSubjectReviewKind = defineKind<SelfSubjectReview>({
  resource: selfSubjectReviews,
  async answer({ kind, apiVersion }, { request, clock }) {
    const metadata = { creationTimestamp: formatTime(clock.now()) };
    return { code: 201, body: { kind, apiVersion, metadata, status: { userInfo: request.user } } };
  },
});
