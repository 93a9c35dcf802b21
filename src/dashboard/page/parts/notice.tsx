import { useEffect } from "preact/hooks";
import { pageState, setPageState } from "../store.ts";

const NOTICE_MS_MIN = 5000;
const READING_MS_PER_CHARACTER = 60;

export const showNotice = (text: string, isError = false) => setPageState({ notice: { text, isError } });

/** The answer to the latest action, for as long as it takes to read. */
export function Notice() {
  const { notice } = pageState;
  useEffect(() => {
    if (!notice) return;
    const readingMs = Math.max(NOTICE_MS_MIN, notice.text.length * READING_MS_PER_CHARACTER);
    const timer = setTimeout(() => setPageState({ notice: undefined }), readingMs * (notice.isError ? 2 : 1));
    return () => clearTimeout(timer);
  }, [notice]);
  return <div role="status">{notice && <p class={notice.isError ? "notice error" : "notice"}>{notice.text}</p>}</div>;
}
