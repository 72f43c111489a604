import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.*;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.zip.Deflater;

/** Runs many kinds of generated code, always under main() and round(). Usage: Mixed ROUNDS. */
public class Mixed {
	static volatile long sink;
	static final byte[] BYTES = new byte[1 << 15];
	static final IntUnaryOperator[] OPERATORS = {n -> n + 1, n -> n * 3, n -> n ^ 5, n -> -n};
	static MethodHandle handle;

	public static int twice(int n) { return 2 * n; }

	static void fail(int depth) {
		if (depth == 0) throw new IllegalStateException();
		fail(depth - 1);
	}

	static void exceptions() {
		for (int i = 0; i < 30; i++) {
			try { fail(8); } catch (IllegalStateException e) { sink++; }
		}
	}

	static void interfaces() {
		int n = 0;
		for (int i = 0; i < 30000; i++) n = OPERATORS[i & 3].applyAsInt(n);
		sink = n;
	}

	static void reflection() throws Throwable {
		var method = Mixed.class.getMethod("twice", int.class);
		for (int i = 0; i < 3000; i++) sink = (int)method.invoke(null, i) + (int)handle.invokeExact(i);
	}

	static void collections() {
		Map<String, List<Integer>> map = new TreeMap<>();
		IntStream.range(0, 1000).boxed()
			.forEach(n -> map.computeIfAbsent("key" + n % 97, key -> new ArrayList<>()).add(n));
		sink = map.toString().replaceAll("[0-4]+,", "").hashCode();
	}

	static void intrinsics() throws Exception {
		for (int i = 0; i < 30; i++) sink = BYTES.clone().length + System.nanoTime();
		for (int i = 0; i < 3000; i++) sink = (long)(Math.pow(i, 1.5) + Math.sin(i) + Math.log(i));
		sink = MessageDigest.getInstance("SHA-256").digest(BYTES)[0];
		sink = BigInteger.valueOf(sink | 3).pow(2000).bitCount();
	}

	static synchronized void natives() {
		Deflater deflater = new Deflater();
		deflater.setInput(BYTES);
		deflater.finish();
		sink = deflater.deflate(new byte[1024]);
		deflater.end();
	}

	static void round() throws Throwable {
		exceptions();
		interfaces();
		reflection();
		collections();
		intrinsics();
		natives();
	}

	public static void main(String[] arguments) throws Throwable {
		handle = MethodHandles.lookup().findStatic(Mixed.class, "twice",
			MethodType.methodType(int.class, int.class));
		Thread.currentThread().setName("mixed");
		for (int i = Integer.parseInt(arguments[0]); i > 0; i--) round();
		Thread.currentThread().setName("waiting");
		Work.awaitRecorder();
	}
}
