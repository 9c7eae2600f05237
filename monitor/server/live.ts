// Pages poll, because a Functions app cannot hold a connection open for free. A hidden tab asks for nothing.
import { QueryCache, QueryClient, useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useRef } from "react";
import { ApiError } from "./client.ts";

/** For `refetchInterval`, while what is shown is under way. */
export const BUSY_MS = 1000;
export const QUIET_MS = 5000;

/** For lists, which cost more to read than one run does. */
export const paceOf = (isAnyUnderWay: boolean | undefined): number =>
  isAnyUnderWay ? 2 * BUSY_MS : QUIET_MS;

/** `randomUUID` would need HTTPS. */
export const newIdempotencyKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    // The shell's banner goes by the factory's query, which is seldom polled while all is well.
    onError(error, { queryKey }) {
      const isServerTrouble = error instanceof ApiError && (error.status === 0 || error.status >= 500);
      if (isServerTrouble && queryKey[0] !== "factory")
        void queryClient.refetchQueries({ queryKey: ["factory"] }, { cancelRefetch: false });
    },
  }),
  defaultOptions: {
    // The next poll is the retry. A laptop with no network still reaches loopback.
    queries: { refetchInterval: QUIET_MS, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Something that the user asks the server to do. What is on the page is read again afterwards. */
export function useAction<Result, Given = void>(
  act: (given: Given) => Promise<Result>,
  onSuccess?: (result: Result) => void,
): UseMutationResult<Result, Error, Given> {
  // `isPending` reaches the page a moment later, which a double click can beat.
  const isUnderWay = useRef(false);
  const action = useMutation({
    mutationFn: act,
    onSuccess: (result) => onSuccess?.(result),
    onSettled() {
      isUnderWay.current = false;
      void queryClient.invalidateQueries();
    },
  });
  return {
    ...action,
    mutate(...given) {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      action.mutate(...given);
    },
  };
}
